//! A session over several runs: further tasks, and resumes of work that was cut off.

use std::process::Stdio;
use std::time::{Duration, Instant};

use super::{Launched, Stage, Story};
use crate::cell::is_connected_from;
use crate::evidence::facts::{Cause, Decision, Exit, FurtherTask};
use crate::manifest::Variables;
use crate::project::token;
use crate::wire::{Item, Reply};

impl Stage {
    /// Whether the session can be given a further task. A daemon's resume need not carry one.
    pub fn can_follow_up(&self) -> bool {
        self.manifest().commands.follow_up.is_some() || self.manifest().daemon.is_none()
    }

    /// Hands the session a further task, and holds its first model request.
    pub fn follow_up_task(&mut self) -> Story {
        self.renew_run_id();
        let command = self.bring_up("follow_up")?;
        self.await_turn("its first model request", self.launch_limit())?;
        self.identify_runner(&command)
    }

    pub(super) fn renew_run_id(&mut self) {
        let run_id = format!("run-{}", token(12));
        self.variables.set("run_id", run_id.as_str());
        self.record(&FurtherTask { run_id });
    }

    /// Whether the runner has said all that its `resume` command needs.
    pub fn knows_session(&mut self) -> bool {
        self.note_session();
        let resume = self.manifest().commands.resume.as_ref();
        resume.is_some_and(|arguments| self.variables.arguments(arguments).is_ok())
    }

    /// The latest `run`, `resume` or `follow_up` command.
    pub fn launched(&self) -> Option<&Launched> {
        self.launched.as_ref()
    }

    pub fn runner_pid(&self) -> Option<i32> {
        self.runner.as_ref().map(|runner| runner.pid().as_raw())
    }

    /// Resumes, and approves what was left waiting. True when a model request is then held, and
    /// false when the runner has found nothing to go on with.
    pub fn take_up(&mut self) -> Story<bool> {
        let command = self.bring_up("resume")?;
        let asked = self.await_request()?;
        if asked {
            self.identify_runner(&command)?;
        } else if !self.may_rest(&command) {
            let how = self.run_ended().unwrap_or_default();
            return Err(self.halt(Cause::RunnerEnded, format!("{how} with no further turn")));
        }
        Ok(asked)
    }

    /// A resume that carries no task may find nothing to do.
    fn may_rest(&self, resume: &Launched) -> bool {
        if self.manifest().daemon.is_some() {
            return self.runner_is_alive();
        }
        self.manifest().commands.follow_up.is_some() && self.exit_of(resume) == Some(Exit::SUCCESS)
    }

    /// Holds the next request, approving whatever waits. False if the runner comes to rest instead.
    pub fn await_request(&mut self) -> Story<bool> {
        if !self.await_request_or_rest()? {
            return Ok(false);
        }
        self.await_turn("a model request", self.step_limit()).map(|()| true)
    }

    /// Approves what waits, until the runner asks the model (true) or comes to rest (false).
    fn await_request_or_rest(&mut self) -> Story<bool> {
        let found = self.wait(self.launch_limit(), |stage| {
            stage.adopt_ledger_run();
            let rests = stage.at_rest()?;
            let came = stage.waiting_requests() > 0 || rests;
            if came { Ok(Some(())) } else { stage.approve_any().map(|()| None) }
        })?;
        found.ok_or_else(|| self.overdue("a further model request", self.launch_limit()))?;
        if self.waiting_requests() == 0 && self.manifest().daemon.is_some() {
            self.settle()?;
        }
        Ok(self.waiting_requests() > 0)
    }

    fn approve_any(&mut self) -> Story {
        let Some(approval) = self.manifest().approval.clone() else { return Ok(()) };
        if self.may_ask_again()
            && let Some(action) = self.pending_action()?
        {
            self.catch_up()?;
            self.record(&Decision { step: self.steps, action: action.clone(), approved: true });
            let action = Variables::default().with("action", action);
            self.control("approve", &approval.approve, &action)?;
        }
        Ok(())
    }

    /// The requests that wait for a reply. One can arrive after its sender was killed, and is dropped.
    fn waiting_requests(&self) -> usize {
        let mut state = self.board.state();
        state.turns.retain(|turn| is_connected_from(turn.request.peer.port()));
        state.turns.len()
    }

    /// Launches two resumes at once, and says how many model requests then wait side by side. Both
    /// are answered, and run to their end.
    pub fn resume_twice_at_once(&mut self) -> Story<usize> {
        let began = Instant::now();
        self.note_session();
        self.clear_gate();
        let resume = self.manifest().commands.resume.clone().unwrap_or_default();
        let rival =
            self.begin_command("rival resume", &resume, &Variables::default(), Stdio::null())?;
        let own =
            self.begin_command("rival resume", &resume, &Variables::default(), Stdio::null())?;
        let both = [rival, own];
        let daemon = self.manifest().daemon.clone();
        let ended = |stage: &Self| both.iter().filter(|one| stage.exit_of(one).is_some()).count();
        if let Some(daemon) = &daemon {
            let exits = both.iter().map(|one| self.await_exit(one, self.launch_limit()));
            let exits = exits.collect::<Story<Vec<_>>>()?;
            let winner = &both[usize::from(exits[0] != Exit::SUCCESS)];
            self.launched = Some(winner.clone());
            self.await_success(winner, self.launch_limit())?;
            self.identify_daemon(daemon, winner)?;
            self.await_request_or_rest()?;
            self.settle()?;
        } else {
            self.launched = Some(both[1].clone());
            let asks = |stage: &Self| stage.waiting_requests();
            self.wait(self.launch_limit(), |stage| {
                Ok((asks(stage) > 0 || ended(stage) == 2).then_some(()))
            })?;
            if asks(self) == 0 {
                let neither = "neither of two resumes led to a model request".to_owned();
                return Err(self.halt(Cause::RunnerEnded, neither));
            }
            // No event says that the other one is waiting, so it gets well over what this one took.
            let patience = began.elapsed() * 3 + self.scaled(Duration::from_secs(2));
            self.wait(patience, |stage| Ok((asks(stage) > 1 || ended(stage) > 0).then_some(())))?;
        }
        let side_by_side = self.waiting_requests();
        self.engage_autopilot();
        for command in &both {
            self.await_exit(command, self.launch_limit())?;
        }
        self.await_rest().map(|()| side_by_side)
    }

    /// The history in the held request, without the runner's own instructions.
    pub fn held_history(&self) -> Vec<Item> {
        let items = self.gate.iter().flat_map(|turn| &turn.conversation.items);
        items.filter(|item| !matches!(item, Item::System { .. })).cloned().collect()
    }

    /// Ends a turn with this answer. The story halts unless the run then ends well.
    pub fn finish_turn(&mut self, answer: &str) -> Story {
        let turn = self.take_gate()?;
        self.engage_autopilot();
        turn.reply(&Reply::text(answer));
        self.await_rest()?;
        let ended_well = match self.manifest().daemon {
            Some(_) => self.runner_is_alive() && self.ledger_rest().as_deref() != Some("failed"),
            None => self.launched().and_then(|run| self.exit_of(run)) == Some(Exit::SUCCESS),
        };
        let how = || format!("{} after the answer", self.run_ended().unwrap_or_default());
        ended_well.then_some(()).ok_or_else(|| self.halt(Cause::RunnerEnded, how()))
    }

    fn await_rest(&mut self) -> Story {
        if !self.run_ends_within(self.step_limit())? {
            return Err(self.overdue("the run to end after the answer", self.step_limit()));
        }
        self.ended_at = Instant::now();
        Ok(())
    }
}
