//! Features that a runner offers as single commands: a JSON request in, a JSON reply out.

use std::fs::File;
use std::io::{Seek, Write};
use std::time::Duration;

use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::sys::signal::Signal;
use serde_json::Value;

use super::{Launched, Program};
use crate::cell::{Process, descendants};
use crate::coordinator::Story;
use crate::evidence::facts::{VerbCall, VerbReply};
use crate::manifest::{Variables, Verb};

pub struct VerbInFlight {
    pub command: Launched,
    label: String,
    /// How long the request itself tells the runner to wait, on top of a step's time.
    pub allowance: Duration,
}

impl Program {
    /// The request goes on stdin, and each of its members is a variable too. `label` tells this
    /// call from the scenario's others.
    pub fn begin_verb(
        &self,
        label: &str,
        name: &str,
        verb: &Verb,
        request: &Value,
    ) -> Story<VerbInFlight> {
        let mut members = Variables::default();
        for (member, value) in request.as_object().into_iter().flatten() {
            members.set(member, value.clone());
        }
        // A file without a name: it never fills up as a pipe would, and no scan finds it.
        let mut stdin = File::from(memfd_create("request", MFdFlags::MFD_CLOEXEC)?);
        writeln!(stdin, "{request}")?;
        stdin.rewind()?;
        let (label, verb_name, command) = (label.to_owned(), name.to_owned(), self.next_number());
        let call =
            VerbCall { label: label.clone(), verb: verb_name, request: request.clone(), command };
        self.coordinator.record(&call);
        let command = self.launch(name, &verb.0, &members, stdin.into())?;
        Ok(VerbInFlight { command, label, allowance: Duration::ZERO })
    }

    pub fn end_verb(&self, verb: VerbInFlight) -> Story<VerbReply> {
        let VerbInFlight { command, label, allowance } = verb;
        let exit = self.await_exit(&command, self.coordinator.step_limit() + allowance)?;
        self.coordinator.begin_grace(Duration::ZERO);
        let (stdout, stderr) = (command.stdout().text, command.stderr().text);
        let json = serde_json::from_str(&stdout).ok();
        let reply = VerbReply { label, command: command.number, exit, json, stdout, stderr };
        self.coordinator.record(&reply);
        Ok(reply)
    }

    /// Kills a verb with all that it has started, since the launched program may be a wrapper.
    pub fn kill_verb(&self, verb: &VerbInFlight) -> Story {
        let everyone = descendants()?;
        let mut family = vec![verb.command.process.clone()];
        let mut next = 0;
        while let Some(parent) = family.get(next).map(|process| process.pid().as_raw()) {
            let children = everyone.iter().filter(|found| found.parent == parent);
            family.extend(children.filter_map(Process::open_described));
            next += 1;
        }
        for process in &family {
            process.signal(Signal::SIGKILL)?;
            self.coordinator.sees_exit(process, self.coordinator.step_limit());
        }
        Ok(())
    }
}
