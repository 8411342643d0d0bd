//! Features that a runner offers as single commands: a JSON request in, a JSON reply out.

use std::io::{Seek, Write};

use serde_json::Value;

use super::{Launched, Stage, Story};
use crate::evidence::facts::{VerbCall, VerbReply};
use crate::manifest::{Variables, Verb};

pub struct VerbInFlight {
    pub command: Launched,
    label: String,
}

impl Stage {
    /// Runs a verb to its end. `label` tells this call from the scenario's others.
    pub fn verb(
        &mut self,
        label: &str,
        name: &str,
        verb: &Verb,
        request: &Value,
    ) -> Story<VerbReply> {
        let call = self.begin_verb(label, name, verb, request)?;
        self.end_verb(call)
    }

    /// The request goes on stdin, and each of its members is a variable too.
    pub fn begin_verb(
        &mut self,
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
        let mut stdin = tempfile::tempfile_in(&self.layout.root)?;
        writeln!(stdin, "{request}")?;
        stdin.rewind()?;
        let (label, command) = (label.to_owned(), self.commands.len() as u32 + 1);
        self.record(&VerbCall {
            label: label.clone(),
            verb: name.to_owned(),
            request: request.clone(),
            command,
        });
        let command = self.begin_command(name, &verb.0, &members, stdin.into())?;
        Ok(VerbInFlight { command, label })
    }

    pub fn end_verb(&mut self, VerbInFlight { command, label }: VerbInFlight) -> Story<VerbReply> {
        let exit = self.await_exit(&command, self.step_limit())?;
        self.ended_at = std::time::Instant::now();
        let (stdout, stderr) = (command.stdout().text, command.stderr().text);
        let json = serde_json::from_str(&stdout).ok();
        let reply = VerbReply { label, command: command.number, exit, json, stdout, stderr };
        self.record(&reply);
        Ok(reply)
    }
}
