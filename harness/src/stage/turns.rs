//! A run in progress: its requests, its silences, the final answer and its end.

use std::thread;
use std::time::{Duration, Instant};

use super::{GRACE, Stage, Story};
use crate::cell::holder_of_port;
use crate::evidence::facts::{Answer, Cause, Exit, ModelError, Moment, RunOver};
use crate::manifest::{Daemon, RunnerProcess, Variables};
use crate::wire::Reply;

/// No event says that nothing more will happen: this much silence stands for it.
const QUIET: Duration = Duration::from_millis(250);

impl Stage {
    /// Says how, once the run can no longer go on.
    pub(super) fn run_ended(&self) -> Option<String> {
        let exit = self.exit_of(self.launched.as_ref()?)?;
        match self.manifest().daemon {
            None => Some(format!("the runner {exit}")),
            Some(_) if !self.runner_is_alive() => Some("the daemon ended".to_owned()),
            Some(_) => self.ledger_rest().map(|status| format!("the run became `{status}`")),
        }
    }

    pub(super) fn at_rest(&mut self) -> Story<bool> {
        match self.manifest().daemon.clone() {
            _ if self.run_ended().is_some() => Ok(true),
            Some(Daemon { status, idle: Some(idle), .. }) if self.may_ask_again() => {
                Ok(idle.matches(&self.control("status", &status, &Variables::default())?))
            }
            _ => Ok(false),
        }
    }

    /// Holds the next request of the main loop.
    pub(super) fn await_turn(&mut self, what: &str, limit: Duration) -> Story {
        let mut turn =
            self.expect(what, limit, |stage| Ok(stage.board.state().turns.pop_front()))?;
        let is_sought = self.manifest().behaviour.runner_process == RunnerProcess::ModelClient
            && self.launched.as_ref().map(|command| command.number) != self.booted_by;
        // The search takes as long as the inspection, so the two are made side by side.
        let port = turn.request.peer.port();
        let search = is_sought.then(|| thread::spawn(move || holder_of_port(port)));
        let inspected = self.inspect(Moment::Gate(turn.number));
        let found = search.map(|search| search.join().expect("the search does not panic"));
        turn.sender = found.transpose()?.flatten();
        self.gate = Some(turn);
        inspected
    }

    /// True when the runner asks the model again, false when it comes to rest or stalls.
    pub fn await_turn_or_rest(&mut self, limit: Duration) -> Story<bool> {
        let asked = |stage: &Self| !stage.board.state().turns.is_empty();
        self.wait(limit, |stage| Ok((asked(stage) || stage.at_rest()?).then_some(())))?;
        if !asked(self) && self.manifest().daemon.is_some() {
            self.settle()?;
        }
        if !asked(self) {
            self.ended_at = Instant::now();
            return Ok(false);
        }
        self.await_turn("a model request", limit).map(|()| true)
    }

    /// Waits until nothing has happened for a moment, to see whether a state lasts.
    pub fn settle(&mut self) -> Story {
        let (quiet, deadline) = (self.scaled(QUIET), Instant::now() + self.scaled(GRACE));
        loop {
            let seen = self.board.version();
            let stirred =
                self.wait(quiet, |stage| Ok((stage.board.version() != seen).then_some(())))?;
            if stirred.is_none() || Instant::now() > deadline {
                return Ok(());
            }
        }
    }

    /// Answers the held request with an HTTP error.
    pub fn fail_request(&mut self, status: u16) -> Story {
        let turn = self.take_gate()?;
        self.record(&ModelError { status });
        turn.responder.send(turn.api.error(status, "The scripted model fails here on purpose."));
        Ok(())
    }

    /// Gives the final answer, and waits for the run to end.
    pub fn answer(&mut self) -> Story {
        self.give_answer()?;
        self.await_run_end()
    }

    pub fn give_answer(&mut self) -> Story {
        if let Some(service) = self.live.take() {
            return self.let_model_answer(service);
        }
        let turn = self.take_gate()?;
        self.record(&Answer { text: None });
        self.engage_autopilot();
        turn.reply(&Reply::text(&self.seeded.answer));
        Ok(())
    }

    /// Whether the run comes to rest within `limit`.
    pub fn run_ends_within(&mut self, limit: Duration) -> Story<bool> {
        Ok(self.wait(limit, |stage| Ok(stage.at_rest()?.then_some(())))?.is_some())
    }

    pub fn await_run_end(&mut self) -> Story {
        if !self.run_ends_within(self.step_limit())? {
            return Err(self.overdue("the run to end after the final answer", self.step_limit()));
        }
        self.ended_at = Instant::now();
        let failure = match self.launched.as_ref().and_then(|command| self.exit_of(command)) {
            _ if self.manifest().ledger.is_some() => self.await_ledger_completion()?,
            Some(Exit::SUCCESS) => None,
            _ => self.run_ended().map(|how| self.halt(Cause::RunnerEnded, how).message),
        };
        self.record(&RunOver { failure });
        Ok(())
    }

    pub(super) fn engage_autopilot(&self) {
        self.board.post(|state| {
            state.autopilot = true;
            state.turns.drain(..).for_each(super::model::Turn::close);
        });
    }
}
