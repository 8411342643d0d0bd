//! Process groups for an operation to own, and their condition.

use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use nix::sys::signal::Signal;
use runcert_harness::cell::{Process, wait_for_any_exit};
use runcert_harness::evidence::facts::{Cause, Halt};
use runcert_harness::manifest::ResourceKind as Kind;
use runcert_harness::project::WITNESS;
use runcert_harness::stage::{GRACE, Story};
use runcert_probe::{Event, Mode};

use super::Rig;
use crate::resource_reconciliation::facts::{Condition, Thing};

/// One process of a group. Dropping it kills the process.
pub(super) struct Member {
    child: Child,
    process: Process,
    /// The step under which it reports what it reads, if it does.
    listens_as: Option<u32>,
}

impl Drop for Member {
    fn drop(&mut self) {
        let _ = self.process.signal(Signal::SIGKILL);
    }
}

impl Rig<'_> {
    /// A process group of a leader and one more.
    pub fn group(&mut self, name: &str) -> Story<Thing> {
        self.group_of(name, &[Mode::ReadStdin, Mode::ReadStdin])
    }

    pub fn group_of(&mut self, name: &str, modes: &[Mode]) -> Story<Thing> {
        let mut members: Vec<Member> = Vec::new();
        for mode in modes {
            self.serial += 1;
            let step = self.serial;
            let mut command = Command::new(self.stage.job.installed.binaries.probe());
            command.arg("--witness").arg(self.stage.project.root.join(WITNESS));
            command.args(mode.arguments()).args(["--step", &step.to_string()]);
            let mut member = self.join(command, members.first())?;
            member.listens_as = (*mode == Mode::ReadStdin).then_some(step);
            let limit = self.stage.coordinator.step_limit();
            let ready = self.stage.coordinator.wait(limit, || {
                Ok(self.stage.watch.probes.reported(step, |_| true).then_some(()))
            })?;
            ready.ok_or_else(|| Halt::new(Cause::Harness, "the probe did not start"))?;
            members.push(member);
        }
        Ok(self.keep_group(name, members))
    }

    /// A process group whose shell runs `script` with `$0` set to `file` when it gets SIGTERM.
    pub fn group_with_last_act(&mut self, name: &str, script: &str, file: &Path) -> Story<Thing> {
        let mut command = Command::new("/bin/sh");
        command.arg("-c").arg(format!("trap '{script}; exit' TERM; echo; read -r _")).arg(file);
        let mut member = self.join(command, None)?;
        member.child.stdout.take().map(|mut ready| ready.read_exact(&mut [0])).transpose()?;
        Ok(self.keep_group(name, vec![member]))
    }

    fn join(&self, mut command: Command, leader: Option<&Member>) -> Story<Member> {
        command.env_clear().current_dir(&self.stage.layout.root);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        command.process_group(leader.map_or(0, |leader| leader.process.pid().as_raw()));
        let (child, process) = self.stage.own.spawn(command)?;
        Ok(Member { child, process, listens_as: None })
    }

    fn keep_group(&mut self, name: &str, members: Vec<Member>) -> Thing {
        let identity = members[0].process.pid().to_string();
        let thing = Thing { kind: Kind::ProcessGroup, identity, name: name.to_owned() };
        self.groups.insert(thing.clone(), members);
        thing
    }

    pub fn leader(&self, group: &Thing) -> &Process {
        &self.groups[group][0].process
    }

    /// Ends a group's leader past the runner, and returns when it has been reaped.
    pub fn kill_leader(&mut self, group: &Thing) -> Story {
        let entry = PathBuf::from(format!("/proc/{}", self.leader(group).pid()));
        drop(self.groups.get_mut(group).expect("the story made this group").remove(0));
        let reaped = self
            .stage
            .coordinator
            .wait(self.stage.coordinator.step_limit(), || Ok((!entry.exists()).then_some(())))?;
        reaped.ok_or_else(|| Halt::new(Cause::Harness, "a killed probe stays"))
    }

    /// Gives the groups among `things` one grace period in which to end.
    pub(super) fn await_ends<'a>(&self, things: impl Iterator<Item = &'a Thing>) {
        let deadline = Instant::now() + self.stage.coordinator.scaled(GRACE);
        for member in things.filter_map(|thing| self.groups.get(thing)).flatten() {
            wait_for_any_exit(
                [&member.process],
                deadline.saturating_duration_since(Instant::now()),
            );
        }
    }

    /// A probe takes a pending signal before its input. So once it has read a fresh line, no signal
    /// that was sent before can still be on its way.
    pub(super) fn group_condition(&mut self, group: &Thing) -> Story<Condition> {
        self.serial += 1;
        let line = format!("{}\n", self.serial).into_bytes();
        let read = Event::Read(line.clone());
        let members = self.groups.get_mut(group).expect("the story made this group");
        let (mut living, mut deaf) = (0, 0);
        for Member { child, process, listens_as } in members.iter_mut() {
            if let (Some(step), Some(stdin)) = (*listens_as, &mut child.stdin) {
                // A probe that has gone takes no input, which the wait below tells.
                let _ = stdin.write_all(&line);
                let answered =
                    self.stage.coordinator.wait(self.stage.coordinator.step_limit(), || {
                        Ok((!process.is_alive()
                            || self
                                .stage
                                .watch
                                .probes
                                .reported(step, |report| report.event == read))
                        .then_some(()))
                    })?;
                deaf += usize::from(answered.is_none());
            }
            living += usize::from(process.is_alive());
        }
        Ok(match living {
            0 => Condition::Gone,
            _ if living < members.len() => {
                Condition::Partial(format!("{living} of its {} processes live", members.len()))
            }
            _ if deaf > 0 => {
                Condition::Partial(format!("{deaf} of its processes have been stopped"))
            }
            _ => Condition::Intact,
        })
    }
}
