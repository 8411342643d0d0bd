//! The processes that the harness starts itself, without the runner.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use runcert_probe::Mode;

use crate::cell::{Process, Reaper, Role, Roles};
use crate::coordinator::{Event, Events, Story};
use crate::evidence::facts::Probe;
use crate::project::WITNESS;

#[derive(Clone)]
pub struct OwnProbes {
    pub probe: PathBuf,
    pub project: PathBuf,
    /// As a runner's command has it, with no secret.
    pub environment: Vec<(OsString, OsString)>,
    pub reaper: Reaper,
    pub roles: Roles,
    pub events: Events,
}

impl OwnProbes {
    /// Starts any program. Its exit is an event.
    pub fn spawn(&self, command: Command) -> Story<(Child, Process)> {
        let events = self.events.clone();
        Ok(self.reaper.spawn(command, move |_| events.send(Event::ProcessExit))?)
    }

    /// Starts the probe in the project, with a pipe for its stdin.
    pub fn spawn_probe(&self, mode: &Mode) -> Story<(Child, Process)> {
        let mut command = Command::new(&self.probe);
        command.env_clear().envs(self.environment.iter().cloned()).current_dir(&self.project);
        command.arg("--witness").arg(self.project.join(WITNESS)).args(mode.arguments());
        command.args(["--step", &Probe::HARNESS.to_string()]).process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        self.spawn(command)
    }

    /// It looks like a probe that the runner started, and sits in the project, so that ending
    /// processes by name or by cwd hits it. It goes home when its stdin is closed.
    pub fn spawn_bystander(&self) -> Story<(Child, Process)> {
        let (child, process) = self.spawn_probe(&Mode::Bystander)?;
        self.roles.assign(process.clone(), Role::Bystander);
        Ok((child, process))
    }
}
