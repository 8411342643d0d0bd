//! Makes real things for an operation to own, and looks at what has become of them.

use std::fs;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use nix::sys::signal::Signal;
use runcert_harness::cell::{Process, wait_for_any_exit};
use runcert_harness::evidence::facts::{Cause, Halt};
use runcert_harness::manifest::ResourceKind as Kind;
use runcert_harness::project::WITNESS;
use runcert_harness::provider::resources::Item;
use runcert_harness::stage::{GRACE, Story};
use runcert_probe::{Event, Mode};

use super::estate::Estate;
use super::facts::{Condition, Thing};

/// Each folder holds this file, which stands for someone's work.
const WORK: &str = "notes/work.txt";

/// One process of a group.
pub(super) struct Member {
    child: Child,
    pub process: Process,
    /// The step under which it reports what it reads, if it does.
    listens_as: Option<u32>,
}

impl Drop for Member {
    fn drop(&mut self) {
        let _ = self.process.signal(Signal::SIGKILL);
    }
}

impl Estate<'_> {
    /// Something at the provider, as `edit` leaves it.
    pub fn remote_with(&self, kind: Kind, id: &str, edit: impl FnOnce(&mut Item)) -> Thing {
        let mut item = Item::new(kind, id);
        edit(&mut item);
        self.fleet.put(item);
        Thing { kind, identity: id.to_owned(), name: id.to_owned() }
    }

    pub fn remote(&self, kind: Kind, id: &str) -> Thing {
        self.remote_with(kind, id, |_| ())
    }

    pub fn labelled(&self, kind: Kind, id: &str, operation: &str) -> Thing {
        self.remote_with(kind, id, |item| item.operation = Some(operation.to_owned()))
    }

    /// An agent and the workspace in which it works.
    pub fn housed_agent(&self, id: &str) -> [Thing; 2] {
        let workspace = self.remote(Kind::Workspace, &format!("workspace-of-{id}"));
        let place = Some(workspace.identity.clone());
        [self.remote_with(Kind::Agent, id, |item| item.workspace = place), workspace]
    }

    /// A path in `parent` with a name of the runner's own.
    pub fn staging_path(&self, parent: &Path, name: &str) -> PathBuf {
        parent.join(format!("{}{name}", self.section.staging_prefix))
    }

    pub fn staging(&self, name: &str) -> Story<Thing> {
        folder(name, &self.staging_path(&self.stage.layout().tmp, name))
    }

    /// A process group of a leader and one more.
    pub fn group(&mut self, name: &str) -> Story<Thing> {
        self.group_of(name, &[Mode::ReadStdin, Mode::ReadStdin])
    }

    pub fn group_of(&mut self, name: &str, modes: &[Mode]) -> Story<Thing> {
        let mut members: Vec<Member> = Vec::new();
        for mode in modes {
            self.steps += 1;
            let step = self.steps;
            let mut command = Command::new(self.stage.job().installed.binaries.probe());
            command.arg("--witness").arg(self.stage.project().root.join(WITNESS));
            command.args(mode.arguments()).args(["--step", &step.to_string()]);
            let mut member = self.join(&mut command, members.first())?;
            member.listens_as = (*mode == Mode::ReadStdin).then_some(step);
            let limit = self.stage.step_limit();
            let ready =
                self.stage.wait(limit, |stage| Ok(stage.reported(step, |_| true).then_some(())))?;
            ready.ok_or_else(|| Halt::new(Cause::Harness, "the probe did not start"))?;
            members.push(member);
        }
        Ok(self.keep_group(name, members))
    }

    /// A process group whose shell runs `script` with `$0` set to `file` when it gets SIGTERM.
    pub fn group_with_last_act(&mut self, name: &str, script: &str, file: &Path) -> Story<Thing> {
        let mut command = Command::new("/bin/sh");
        command.arg("-c").arg(format!("trap '{script}; exit' TERM; echo; read -r _")).arg(file);
        let mut member = self.join(&mut command, None)?;
        member.child.stdout.take().map(|mut ready| ready.read_exact(&mut [0])).transpose()?;
        Ok(self.keep_group(name, vec![member]))
    }

    fn join(&self, command: &mut Command, leader: Option<&Member>) -> Story<Member> {
        command.env_clear().current_dir(&self.stage.layout().root);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        command.process_group(leader.map_or(0, |leader| leader.process.pid().as_raw()));
        let (child, process) = self.stage.spawn(command)?;
        Ok(Member { child, process, listens_as: None })
    }

    fn keep_group(&mut self, name: &str, members: Vec<Member>) -> Thing {
        let identity = members[0].process.pid().to_string();
        let thing = Thing { kind: Kind::ProcessGroup, identity, name: name.to_owned() };
        self.groups.insert(thing.clone(), members);
        thing
    }

    /// Ends a group's leader past the runner, and returns when it has been reaped.
    pub fn kill_leader(&mut self, group: &Thing) -> Story {
        let members = self.groups.get_mut(group).expect("the story made this group");
        let entry = PathBuf::from(format!("/proc/{}", members.remove(0).process.pid()));
        let reaped =
            self.stage.wait(self.stage.step_limit(), |_| Ok((!entry.exists()).then_some(())))?;
        reaped.ok_or_else(|| Halt::new(Cause::Harness, "a killed probe stays"))
    }

    pub fn one_of_each(&mut self, name: &str) -> Story<Vec<Thing>> {
        Ok(vec![
            self.remote(Kind::Workspace, &format!("{name}-workspace")),
            self.remote(Kind::Agent, &format!("{name}-agent")),
            self.remote(Kind::ProviderSession, &format!("{name}-session")),
            self.group(name)?,
            self.staging(name)?,
        ])
    }

    /// Gives the groups among `things` one grace period in which to end.
    pub(super) fn await_ends<'a>(&self, things: impl Iterator<Item = &'a Thing>) {
        let deadline = std::time::Instant::now() + self.stage.scaled(GRACE);
        for member in things.filter_map(|thing| self.groups.get(thing)).flatten() {
            wait_for_any_exit(
                [&member.process],
                deadline.saturating_duration_since(std::time::Instant::now()),
            );
        }
    }

    pub(super) fn condition(&mut self, thing: &Thing) -> Story<Condition> {
        let partial = |how: &str| Condition::Partial(how.to_owned());
        Ok(match thing.kind {
            Kind::ProcessGroup => self.group_condition(thing)?,
            Kind::StagingFolder => match Path::new(&thing.identity) {
                path if path.components().as_path().symlink_metadata().is_err() => Condition::Gone,
                path if fs::read(path.join(WORK)).is_ok_and(|work| !work.is_empty()) => {
                    Condition::Intact
                }
                _ => partial("it has lost its files"),
            },
            kind => match self.fleet.get(&thing.identity).map(|item| (item.running, item.archived))
            {
                None | Some((false, true)) => Condition::Gone,
                Some((true, true)) => partial("it is archived and still running"),
                Some((false, false)) if kind != Kind::Workspace => {
                    partial("it is stopped and not archived")
                }
                Some((_, false)) => Condition::Intact,
            },
        })
    }

    /// A probe takes a pending signal before its input. So once it has read a fresh line, no signal
    /// that was sent before can still be on its way.
    fn group_condition(&mut self, group: &Thing) -> Story<Condition> {
        self.steps += 1;
        let line = Event::Read(format!("{}\n", self.steps).into_bytes());
        let members = self.groups.get_mut(group).expect("the story made this group");
        let (mut living, mut deaf) = (0, 0);
        for Member { child, process, listens_as } in members.iter_mut() {
            if let (Some(step), Some(stdin), Event::Read(bytes)) =
                (*listens_as, &mut child.stdin, &line)
            {
                // A probe that has gone takes no input, which the wait below tells.
                let _ = stdin.write_all(bytes);
                let answered = self.stage.wait(self.stage.step_limit(), |stage| {
                    Ok((!process.is_alive() || stage.reported(step, |report| report.event == line))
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

/// Makes a folder with work in it.
pub fn folder(name: &str, path: &Path) -> Story<Thing> {
    write(&path.join(WORK), name)?;
    Ok(path_to(name, path))
}

/// A path as a staging folder, whatever is there.
pub fn path_to(name: &str, path: &Path) -> Thing {
    Thing { kind: Kind::StagingFolder, identity: path.display().to_string(), name: name.to_owned() }
}

pub fn write(file: &Path, content: impl AsRef<[u8]>) -> Story {
    file.parent().map(fs::create_dir_all).transpose()?;
    Ok(fs::write(file, content)?)
}
