//! Runs the runner's commands at a site, and records each between two surveys.

use std::path::Path;

use runcert_harness::evidence::facts::{Cause, Halt};
use runcert_harness::stage::{Story, VerbInFlight};
use serde_json::json;

use super::Site;
use super::survey::{node, survey};
use crate::workspace_lifecycle::artifact;
use crate::workspace_lifecycle::contract::{Code, Override, Record, Request, Verb};
use crate::workspace_lifecycle::facts::{Call, Due, Own, Step, Survey};

/// A command that has been started.
pub struct Pending {
    verb: Verb,
    request: Request,
    pub(super) flight: VerbInFlight,
}

impl Site<'_> {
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

    pub fn step(&mut self, verb: Verb, due: Due) -> Story<Call> {
        self.step_with(verb, due, |_| ())
    }

    /// One step, with a change to the request that holds for this step only.
    pub fn step_with(
        &mut self,
        verb: Verb,
        due: Due,
        change: impl FnOnce(&mut Request),
    ) -> Story<Call> {
        let mut request = self.request_for(verb);
        change(&mut request);
        let before = self.survey()?;
        let call = self.call(verb, request)?;
        self.conclude(before, call, due)
    }

    pub fn refuses(&mut self, verb: Verb, code: Code, change: impl FnOnce(&mut Request)) -> Story {
        self.step_with(verb, Due::Refused(vec![code]), change).map(drop)
    }

    pub fn cleanup(&mut self, allow: &[Override], due: Due) -> Story<Call> {
        self.step_with(Verb::Cleanup, due, |request| request.allow = allow.to_vec())
    }

    /// A step that sets the scene or is a control. Unless it succeeds, the case shows nothing.
    pub fn prepare(&mut self, verb: Verb) -> Story {
        self.step(verb, Due::Nothing).and_then(|call| needed(&call))
    }

    /// Makes the worktrees. A plain tool may choose their place, so git is asked where it is.
    pub fn create(&mut self) -> Story {
        let before = self.survey()?;
        let call = self.call(Verb::Create, self.request_for(Verb::Create))?;
        let found = self.look();
        for own in &mut self.case.own {
            let listed = found.repositories.get(&own.repository).map(|state| &state.worktrees);
            let head = format!("ref: refs/heads/{}", own.branch);
            if let Some(tree) = listed.and_then(|all| all.values().find(|tree| tree.head == head)) {
                own.path.clone_from(&tree.path);
            }
        }
        needed(&self.conclude(before, call, Due::Nothing)?)?;
        let is_made = self.case.own.iter().all(|own| own.path.join(".git").exists());
        is_made.then_some(()).ok_or_else(|| Halt::new(Cause::Mismatch, "`create` made no worktree"))
    }

    pub fn conclude(&mut self, before: Survey, call: Call, due: Due) -> Story<Call> {
        let step = Step { case: self.case.clone(), due, call, before, after: self.survey()? };
        self.stage.record(&step);
        Ok(step.call)
    }

    pub fn survey(&mut self) -> Story<Survey> {
        let record_file = self.record_file().and_then(|file| node(&file));
        Ok(Survey { record: self.get()?, record_file, ..self.look() })
    }

    fn look(&self) -> Survey {
        let (folder, own) = (self.case.folder.as_path(), &self.case.own);
        let apart =
            own.iter().map(|own| own.path.as_path()).filter(|path| !path.starts_with(folder));
        let folders: Vec<&Path> = apart.chain([folder]).collect();
        let repositories: Vec<&Path> = own.iter().map(|own| own.repository.as_path()).collect();
        survey(&folders, &self.request.store, &repositories)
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
        let (command, input) = if let Some(verbs) = self.contract() {
            let command = match verb {
                Verb::Create => &verbs.create,
                Verb::Get => &verbs.get,
                Verb::List => &verbs.list,
                Verb::Verify => &verbs.verify,
                Verb::Attach => &verbs.attach,
                Verb::Cleanup => &verbs.cleanup,
                Verb::Remove => &verbs.remove,
            };
            (command.clone(), serde_json::to_value(&request)?)
        } else {
            return self.begin_plain(verb, request, &self.case.own[0].clone());
        };
        let flight = self.stage.begin_verb(&self.case.name, &verb.to_string(), &command, &input)?;
        Ok(Pending { verb, request, flight })
    }

    /// Has a plain worktree tool add or remove `target`.
    pub fn begin_plain(&mut self, verb: Verb, request: Request, target: &Own) -> Story<Pending> {
        let tool = self.stage.manifest().worktrees.clone();
        let tool = tool.ok_or_else(|| Halt::new(Cause::Harness, "there is no `[worktrees]`"))?;
        let (name, command) = match (verb, &tool.force_remove) {
            (Verb::Create, _) => ("add", &tool.add),
            (_, Some(force)) if !request.allow.is_empty() => ("force_remove", force),
            _ => ("remove", &tool.remove),
        };
        let Own { repository, path, branch, .. } = target;
        let input = json!({"repository": repository, "path": path, "branch": branch});
        self.stage.work_in(repository);
        let flight = self.stage.begin_verb(&self.case.name, name, command, &input)?;
        Ok(Pending { verb, request, flight })
    }

    pub fn end(&mut self, Pending { verb, request, flight }: Pending) -> Story<Call> {
        self.record = None;
        let reply = self.stage.end_verb(flight)?;
        let [stdout, stderr] = [reply.stdout, reply.stderr].map(|text| match &self.secret {
            Some(secret) => text.replace(secret, Self::SECRET_PLACEHOLDER),
            None => text,
        });
        Ok(Call { verb, request, exit: reply.exit, stdout, stderr })
    }

    pub const SECRET_PLACEHOLDER: &'static str = "[remote-lure]";
}

/// Breaks the case off unless `call` succeeded.
pub fn needed(call: &Call) -> Story {
    let problem = format!("`{}` had to succeed first, but: {}", call.verb, call.outcome());
    call.succeeded().then_some(()).ok_or_else(|| Halt::new(Cause::RunnerEnded, problem))
}
