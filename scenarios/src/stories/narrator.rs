//! Tells a story step by step, and sees to it that a turn is under way wherever one is needed.

use std::mem;

use super::drafts::{self, Drafts};
use super::server::{self, Server};
use super::{Damage, Step, StoryStep, commands, endings, replies};
use crate::crash_recovery::session;
use crate::prelude::{Act::*, Capability, Cause, Limit, Moment, Player, Stage, Story};

pub(super) struct Narrator<'a> {
    pub(super) player: Player<'a>,
    pub(super) runner: Runner,
    /// The names of the commands that the model has left running in this turn.
    pub(super) running: Vec<String>,
    /// Two commands have succeeded in silence, which is the control for a failure.
    pub(super) has_successes: bool,
    pub(super) server: Server,
    pub(super) drafts: Drafts,
    can_resume: bool,
    resumes: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Runner {
    Unlaunched,
    InTurn,
    /// Its turn is over. If it stays up, it takes a further task.
    AtRest,
    Gone {
        by_sigkill: bool,
    },
}

pub(super) fn tell(stage: &mut Stage, steps: &[Step]) -> Story {
    let mut player = Player::new(stage);
    let is_traced = |step: &Step| {
        matches!(step, Step::KillAtWrite { .. } | Step::FailWrite { .. })
            || *step == Step::Damage { damage: Damage::UnsyncedEmptied }
    };
    player.play_all(steps.iter().any(is_traced).then_some(Trace))?;
    if steps.iter().any(|step| matches!(step, Step::CallServer { .. })) {
        server::install(&mut player)?;
    }
    let mut narrator = Narrator {
        runner: Runner::Unlaunched,
        running: Vec::new(),
        has_successes: false,
        server: Server::default(),
        drafts: Drafts::new(&player),
        can_resume: player.can(Capability::Resume),
        resumes: 0,
        player,
    };
    for (number, step) in (1..).zip(steps) {
        narrator.player.stage().coordinator.record(&StoryStep { number, step: step.clone() });
        narrator.take(step).or_else(|halt| narrator.note_a_hang(halt.cause).and(Err(halt)))?;
    }
    narrator.wind_up()?;
    narrator.player.play(ReleasePid).map(drop)
}

impl Narrator<'_> {
    fn take(&mut self, step: &Step) -> Story {
        match step {
            Step::Run { command } => commands::run(self, *command),
            Step::RunSeveral {} => commands::run_several(self),
            Step::Start { name, command } => commands::start(self, name, *command),
            Step::Poll { name } => commands::poll(self, name).map(drop),
            Step::Send { name } => commands::send(self, name),
            Step::Stop { name } => commands::stop(self, name),
            Step::Deny {} => commands::deny(self),
            Step::Edit { file, after } => drafts::edit(self, *file, *after),
            Step::Write {} => drafts::write(self),
            Step::CallServer { server } => server::call(self, *server),
            Step::BadCall { flaw } => replies::bad_call(self, *flaw),
            Step::ModelFault { fault } => replies::fail(self, *fault),
            Step::Answer {} => self.turn().and_then(|()| endings::answer(self)),
            Step::Resume {} => self.wind_up().and_then(|()| self.resume()),
            Step::NewSession {} => self.leave_the_session().and_then(|()| self.begin_a_session()),
            Step::Interrupt { at } => endings::interrupt(self, *at),
            Step::Kill { signal, at } => endings::kill(self, *signal, *at),
            Step::KillAtWrite { nth, from, path, logs_only }
            | Step::FailWrite { nth, from, path, logs_only, .. } => {
                let error =
                    if let Step::FailWrite { error, .. } = step { Some(*error) } else { None };
                let trap =
                    crate::steps::Trap { nth: *nth, path: path.clone(), logs_only: *logs_only };
                endings::spring(self, trap, error, *from)
            }
            Step::Damage { damage } => endings::damage(self, *damage),
        }
    }

    /// Holds a request, in a new turn if the last one is over.
    pub(super) fn turn(&mut self) -> Story {
        self.notice_an_end()?;
        let driver = &self.player.stage().driver;
        let stays = driver.stays_up() && driver.runner().is_some_and(|runner| runner.is_alive());
        match self.runner {
            Runner::InTurn => Ok(()),
            Runner::Unlaunched => self.begin_a_session(),
            Runner::AtRest if !driver.can_follow_up() => self.begin_a_session(),
            Runner::AtRest if stays => {
                self.note_state()?;
                self.player.play_all([NewTask, FollowUp, Recall { resume: 0 }])?;
                self.has_begun_a_turn()
            }
            Runner::AtRest | Runner::Gone { .. } => self.resume(),
        }
    }

    /// A runner may end its turn at a fault, or at a call that it refuses.
    pub(super) fn notice_an_end(&mut self) -> Story {
        if self.runner != Runner::InTurn || self.player.has_turn() {
            return Ok(());
        }
        let has_ended = self.player.stage().driver.ended().is_some();
        if has_ended && !self.player.is_attended() {
            self.player.play(CountSurvivors { moment: Moment::RunOver })?;
        }
        self.dismiss_commands()?;
        self.runner = Runner::AtRest;
        if has_ended { Ok(()) } else { self.abandon(false) }
    }

    /// Answers a turn that is under way.
    pub(super) fn wind_up(&mut self) -> Story {
        self.notice_an_end()?;
        if self.runner == Runner::InTurn { endings::answer(self) } else { Ok(()) }
    }

    /// A daemon would take up a turn that was cut off beside the next session's, so it is finished first.
    fn leave_the_session(&mut self) -> Story {
        self.wind_up()?;
        if self.player.manifest().daemon.is_some()
            && self.can_resume
            && self.runner != Runner::AtRest
        {
            self.resume()?;
        }
        self.wind_up()
    }

    pub(super) fn abandon(&mut self, by_sigkill: bool) -> Story {
        self.running.clear();
        self.runner = Runner::Gone { by_sigkill };
        self.player.play_all([Abandon, BreakReply])
    }

    pub(super) fn dismiss_commands(&mut self) -> Story {
        self.player.play_all(mem::take(&mut self.running).iter().map(|name| Dismiss.about(name)))
    }

    /// What is there now stems from earlier turns.
    pub(super) fn note_state(&mut self) -> Story {
        self.player.play_all(self.player.can(Capability::State).then_some(NoteState))
    }

    fn begin_a_session(&mut self) -> Story {
        self.note_state()?;
        match self.runner {
            Runner::Unlaunched => self.player.play_all([NewTask, Prompt]),
            _ => self.player.play_all([Close, StartOver]),
        }?;
        if self.player.manifest().daemon.is_some() {
            // A task that it has accepted is owed like a finished turn.
            self.note_state()?;
        }
        self.has_begun_a_turn()
    }

    fn resume(&mut self) -> Story {
        if !self.can_resume {
            return self.begin_a_session();
        }
        self.player.play(Close)?;
        self.note_state()?;
        self.player.play(ExpectRecovery)?;
        self.resumes += 1;
        let is_asked = match session::reopen(&mut self.player) {
            // Only a runner that is up tells its editor whether it can load a session.
            Err(halt) if halt.cause == Cause::NotOffered => {
                self.can_resume = false;
                false
            }
            other => other?,
        };
        self.player.play_all(is_asked.then_some(Recall { resume: self.resumes }))?;
        self.player.play_all([Recovered, ReleasePid])?;
        if is_asked { self.has_begun_a_turn() } else { self.begin_a_session() }
    }

    fn has_begun_a_turn(&mut self) -> Story {
        (self.runner, self.server.is_awaited) = (Runner::InTurn, false);
        self.player.play(ForgetOrders).map(drop)
    }

    /// A result that never comes is the runner's fault, once the command was seen to start.
    fn note_a_hang(&mut self, cause: Cause) -> Story {
        let stage = self.player.stage();
        let is_overdue = |name: &&str| {
            let command = self.player.command_named(name);
            command.pending.is_some_and(|call| call.number == stage.model.calls())
                && stage.watch.probes.reported(command.number, |_| true)
        };
        let names = self.running.iter().map(String::as_str).chain([""]);
        let overdue = names.filter(|_| cause == Cause::Deadline && self.runner == Runner::InTurn);
        let look = overdue
            .filter(is_overdue)
            .map(|name| TimeResult { within: Limit::Now }.about(name))
            .next();
        self.player.play_all(look)
    }
}
