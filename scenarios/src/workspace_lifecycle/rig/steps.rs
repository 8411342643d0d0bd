//! Records each command between two surveys, with what is due of it.

use std::path::Path;

use runcert_harness::evidence::facts::{Cause, Halt};
use runcert_harness::stage::Story;

use super::survey::{node, survey};
use super::{Rig, git, needed};
use crate::workspace_lifecycle::contract::{Code, Override, Request, State, Verb};
use crate::workspace_lifecycle::facts::{Call, ExpectedEffect, Step, Survey};

impl Rig<'_> {
    pub fn step(&mut self, verb: Verb, due: ExpectedEffect) -> Story<Call> {
        self.step_with(verb, due, |_| ())
    }

    /// One step, with a change to the request that holds for this step only.
    pub fn step_with(
        &mut self,
        verb: Verb,
        due: ExpectedEffect,
        change: impl FnOnce(&mut Request),
    ) -> Story<Call> {
        let mut request = self.request_for(verb);
        change(&mut request);
        let before = self.survey()?;
        let call = self.call(verb, request)?;
        self.conclude(before, call, due)
    }

    pub fn refuses(&mut self, verb: Verb, code: Code, change: impl FnOnce(&mut Request)) -> Story {
        self.step_with(verb, ExpectedEffect::Refused(vec![code]), change).map(drop)
    }

    pub fn cleanup(&mut self, allow: &[Override], due: ExpectedEffect) -> Story<Call> {
        self.step_with(Verb::Cleanup, due, |request| request.allow = allow.to_vec())
    }

    /// A step that sets the scene or is a control. Unless it succeeds, the case shows nothing.
    pub fn prepare(&mut self, verb: Verb) -> Story {
        self.step(verb, ExpectedEffect::Nothing).and_then(|call| needed(&call))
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
        needed(&self.conclude(before, call, ExpectedEffect::Nothing)?)?;
        let is_made = self.case.own.iter().all(|own| own.path.join(".git").exists());
        is_made.then_some(()).ok_or_else(|| Halt::new(Cause::Mismatch, "`create` made no worktree"))
    }

    /// Brings a workspace of `app` and `web` into the state `unknown`.
    pub fn clean_up_half(&mut self) -> Story {
        git::write(self.path_for("web").join("draft.txt"), "unfinished\n")?;
        self.cleanup(&[], ExpectedEffect::Nothing)?;
        let is_unknown = self.get()?.is_some_and(|record| record.state == State::Unknown);
        let otherwise =
            "a cleanup that was refused for one of two did not leave the state `unknown`";
        is_unknown.then_some(()).ok_or_else(|| Halt::new(Cause::RunnerEnded, otherwise))
    }

    pub fn conclude(&mut self, before: Survey, call: Call, due: ExpectedEffect) -> Story<Call> {
        let step = Step { case: self.case.clone(), due, call, before, after: self.survey()? };
        self.stage.coordinator.record(&step);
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
}
