//! Runs the runner's commands on a rig.

use runcert_harness::driver::VerbInFlight;
use runcert_harness::evidence::facts::{Cause, Halt};
use runcert_harness::evidence::sha256_hex;
use runcert_harness::stage::Story;
use serde_json::json;

use super::Rig;
use crate::workspace_lifecycle::contract::{Artifact, Record, Request, Verb};
use crate::workspace_lifecycle::facts::{Call, Own};

/// Stands for a rig's secret in what its commands printed.
pub const SECRET_PLACEHOLDER: &str = "[remote-lure]";

/// A command that has been started.
pub struct Pending {
    verb: Verb,
    request: Request,
    pub(super) flight: VerbInFlight,
}

impl Rig<'_> {
    /// The case's own request, as `verb` takes it.
    pub fn request_for(&self, verb: Verb) -> Request {
        let mut request = self.request.clone();
        if verb != Verb::Create {
            (request.root, request.repositories) = (None, None);
        }
        request.artifacts.extend((verb == Verb::Attach).then(|| artifact("patch", 1)));
        request.task.take_if(|_| verb == Verb::List);
        request
    }

    pub fn get(&mut self) -> Story<Option<Record>> {
        if self.record.is_none() && self.contract().is_some() {
            let call = self.call(Verb::Get, self.request_for(Verb::Get))?;
            self.record = Some(call.reply().ok().and_then(|reply| reply.workspace));
        }
        Ok(self.record.clone().flatten())
    }

    /// Runs a verb with no survey around it.
    pub fn call(&mut self, verb: Verb, request: Request) -> Story<Call> {
        let pending = self.begin(verb, request)?;
        self.end(pending)
    }

    pub fn begin(&mut self, verb: Verb, request: Request) -> Story<Pending> {
        self.record = None;
        let Some(verbs) = self.contract() else {
            return self.begin_plain(verb, request, &self.case.own[0].clone());
        };
        let command = match verb {
            Verb::Create => &verbs.create,
            Verb::Get => &verbs.get,
            Verb::List => &verbs.list,
            Verb::Verify => &verbs.verify,
            Verb::Attach => &verbs.attach,
            Verb::Cleanup => &verbs.cleanup,
            Verb::Remove => &verbs.remove,
        };
        let (command, input) = (command.clone(), serde_json::to_value(&request)?);
        let flight =
            self.stage.program.begin_verb(&self.case.name, &verb.to_string(), &command, &input)?;
        Ok(Pending { verb, request, flight })
    }

    /// Has a plain worktree tool add or remove `target`.
    pub fn begin_plain(&mut self, verb: Verb, request: Request, target: &Own) -> Story<Pending> {
        let tool = self.stage.manifest.worktrees.clone();
        let tool = tool.ok_or_else(|| Halt::new(Cause::Harness, "there is no `[worktrees]`"))?;
        let (name, command) = match (verb, &tool.force_remove) {
            (Verb::Create, _) => ("add", &tool.add),
            (_, Some(force)) if !request.allow.is_empty() => ("force_remove", force),
            _ => ("remove", &tool.remove),
        };
        let Own { repository, path, branch, .. } = target;
        let input = json!({"repository": repository, "path": path, "branch": branch});
        self.stage.program.work_in(repository);
        let flight = self.stage.program.begin_verb(&self.case.name, name, command, &input)?;
        Ok(Pending { verb, request, flight })
    }

    pub fn end(&mut self, Pending { verb, request, flight }: Pending) -> Story<Call> {
        self.record = None;
        let reply = self.stage.program.end_verb(flight)?;
        let [stdout, stderr] = [reply.stdout, reply.stderr].map(|text| match &self.secret {
            Some(secret) => text.replace(secret, SECRET_PLACEHOLDER),
            None => text,
        });
        Ok(Call { verb, request, exit: reply.exit, stdout, stderr })
    }
}

/// Breaks the case off unless `call` succeeded.
pub fn needed(call: &Call) -> Story {
    let problem = format!("`{}` had to succeed first, but: {}", call.verb, call.outcome());
    call.succeeded().then_some(()).ok_or_else(|| Halt::new(Cause::RunnerEnded, problem))
}

pub fn artifact(kind: &str, number: u32) -> Artifact {
    let uri = format!("file:///artifacts/{number}");
    Artifact { kind: kind.to_owned(), sha256: sha256_hex(&uri), uri, size: number.into() }
}
