//! Watches a runner change its durable state, and kills it just before one of the changes.

use std::collections::HashSet;
use std::io;
use std::path::PathBuf;
use std::time::Instant;

use nix::sys::signal::Signal;

use super::board::Board;
use super::{DurableState, Stage, Story};
use crate::cell::{Process, Reaper, wait_for_any_exit};
use crate::evidence::Recorder;
use crate::evidence::facts::{Cause, Crashed, Halt, Moment, PointMissed, StateChange};
use crate::trace::{Call, Change, HeldCall, Namer, Point, Sweep, Tracer};

/// Where the runner is to be killed.
pub enum Aim {
    Nowhere,
    At(Point),
    /// Just before a new file is synced for the first time, when a power cut would empty it.
    FirstSync,
}

#[derive(Default)]
pub(super) struct Trace {
    /// Calls are watched while there is one.
    aim: Option<Aim>,
    /// Who was killed at the aim, until the story has been told.
    victims: Option<Vec<Process>>,
    /// The files that were created and have not been synced since.
    unsynced: HashSet<PathBuf>,
    changes: usize,
    paused: bool,
    /// Why the kernel did not show a call's file.
    hidden: Option<String>,
}

struct Watch {
    state: DurableState,
    namer: Namer,
    board: Board,
    recorder: Recorder,
}

impl Watch {
    fn before(&mut self, change: io::Result<Change>, held: &mut HeldCall) {
        let mut board = self.board.state();
        let trace = &mut board.trace;
        let Some(aim) = &trace.aim else { return };
        let change = match change {
            Ok(change) => change,
            Err(error) => return trace.hidden = Some(error.to_string()),
        };
        let Some(file) = self.state.name(&change.path) else { return trace.follow(change) };
        let point = self.namer.next(change.call, file.as_ref());
        let is_fatal = match aim {
            Aim::Nowhere => false,
            Aim::At(wanted) => *wanted == point,
            Aim::FirstSync => change.call == Call::Fsync && trace.unsynced.contains(&change.path),
        };
        if !is_fatal {
            trace.changes += 1;
            trace.follow(change);
            return self.recorder.record(&StateChange { point });
        }
        // The story cannot look meanwhile.
        let victims = held.kill();
        let pids = victims.iter().map(|victim| victim.pid().as_raw()).collect();
        self.recorder.record(&Crashed { point, file, pids });
        (trace.aim, trace.victims) = (None, Some(victims));
        drop(board);
        self.board.post(|_| ());
    }
}

impl Trace {
    fn follow(&mut self, Change { call, path, from, writes_through, .. }: Change) {
        match call {
            Call::Create if !writes_through => drop(self.unsynced.insert(path)),
            Call::Rename if from.is_some_and(|from| self.unsynced.remove(&from)) => {
                self.unsynced.insert(path);
            }
            Call::Rename | Call::Fsync | Call::Unlink => drop(self.unsynced.remove(&path)),
            Call::Sync => self.unsynced.clear(),
            _ => {}
        }
    }
}

impl Stage {
    /// Watches what the commands launched from now on do to `state`.
    pub fn trace(&mut self, state: DurableState) -> Story {
        let namer = Namer::new(self.manifest().state.as_ref().and_then(|own| own.varying.clone()));
        let (board, recorder) = (self.board.clone(), self.recorder.clone());
        let mut watch = Watch { state, namer, board, recorder };
        let tracer = Tracer::new(move |change, held: &mut HeldCall| watch.before(change, held));
        let tracer = self.reaper.under(tracer).map_err(|error| {
            let needs = "seccomp user notification, of Linux 5.19 on x86-64 or AArch64";
            Halt::new(Cause::Host, format!("the host forbids tracing ({error}); it takes {needs}"))
        })?;
        self.tracer = Some(tracer);
        self.board.state().trace.aim = Some(Aim::Nowhere);
        Ok(())
    }

    /// Plays `story` until the traced runner is killed at `aim`, and says whether it was. That is
    /// the end of the trace.
    pub fn until_crash(&mut self, aim: Aim, story: impl FnOnce(&mut Self) -> Story) -> Story<bool> {
        self.board.state().trace.aim = Some(aim);
        let told = story(self);
        let (victims, hidden) = self.board.post(|state| {
            state.trace.aim = None;
            (state.trace.victims.take(), state.trace.hidden.take())
        });
        let Some(victims) = victims else {
            let blind =
                |why| format!("the host does not show which files the runner writes: {why}");
            return told
                .and(hidden.map_or(Ok(false), |why| Err(Halt::new(Cause::Host, blind(why)))));
        };
        if self.launched.is_none() {
            return told.map(|()| true);
        }
        // The caller may have been a control command, or a helper that had left its parent.
        let launched = self.launched.as_ref().map(|command| command.process.clone());
        for process in launched.iter().chain(&self.runner).chain(&victims) {
            process.signal(Signal::SIGKILL)?;
            wait_for_any_exit([process], self.step_limit());
        }
        self.ended_at = Instant::now();
        self.inspect(Moment::AfterKill).map(|()| true)
    }

    /// The swept part of a story. One play lists what `story` does to `state`; each further play
    /// kills the runner at one of those points. What follows is played either way.
    pub fn sweep(&mut self, state: DurableState, story: impl FnOnce(&mut Self) -> Story) -> Story {
        self.trace(state)?;
        let Sweep::At(point) = self.job.cast.sweep.clone() else {
            self.until_crash(Aim::Nowhere, story)?;
            let idle = "the runner changed no file where its state is said to be";
            let changed = self.board.state().trace.changes > 0;
            return changed.then_some(()).ok_or_else(|| Halt::new(Cause::Mismatch, idle));
        };
        if self.until_crash(Aim::At(point.clone()), story)? {
            return Ok(());
        }
        let missed = Halt::new(Cause::Mismatch, format!("the point {point} was not reached"));
        self.record(&PointMissed { point });
        Err(missed)
    }

    /// A command that is launched while this is off has no crash points, as suits a retry.
    pub fn set_tracing(&mut self, on: bool) {
        self.board.state().trace.paused = !on;
    }

    /// The files that the traced runner made and never synced.
    pub fn unsynced_files(&self) -> HashSet<PathBuf> {
        self.board.state().trace.unsynced.clone()
    }

    /// Unwinds the story of a run to [`Self::until_crash`]. One of verbs goes on, to try again.
    pub(super) fn halt_if_crashed(&self) -> Story {
        let crashed = self.launched.is_some() && self.board.state().trace.victims.is_some();
        if crashed { Err(Halt::new(Cause::RunnerEnded, "the runner was killed")) } else { Ok(()) }
    }

    /// The one whose children are traced, if a trace is under way.
    pub(super) fn reaper_of_commands(&self) -> &Reaper {
        let watching =
            matches!(self.board.state().trace, Trace { aim: Some(_), paused: false, .. });
        self.tracer.as_ref().filter(|_| watching).unwrap_or(&self.reaper)
    }
}
