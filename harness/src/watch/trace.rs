//! Follows a runner's changes to its durable state, and kills it just before one of them.

use std::collections::HashSet;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::DurableState;
use crate::cell::{Process, Reaper};
use crate::coordinator::{Event, Events, Story};
use crate::evidence::Recorder;
use crate::evidence::facts::{Cause, Crashed, Halt, StateChange};
use crate::trace::{Call, Change, HeldCall, Namer, Point, Tracer};

/// Where the runner is to be killed.
pub enum Aim {
    Nowhere,
    At(Point),
    /// Just before a new file is synced for the first time, when a power cut would empty it. A
    /// draft, which the runner is known to rename afterwards, is passed over: it may be lost.
    FirstSync,
}

pub struct Trace {
    /// Its children are traced. It is kept to the end, since they may die with its thread.
    pub reaper: Reaper,
    follower: Arc<Mutex<Follower>>,
}

struct Follower {
    state: DurableState,
    namer: Namer,
    recorder: Recorder,
    /// Told of the kill, where that is the end of what the story waits for.
    events: Option<Events>,
    /// Calls are followed while there is one.
    aim: Option<Aim>,
    victims: Option<Vec<Process>>,
    /// The files that were created and have not been synced since.
    unsynced: HashSet<PathBuf>,
    /// The general names of the files that were renamed.
    drafts: HashSet<String>,
    changes: usize,
    /// Why the kernel did not show a call's file.
    hidden: Option<String>,
}

fn locked(follower: &Mutex<Follower>) -> MutexGuard<'_, Follower> {
    follower.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Trace {
    pub fn start(
        state: DurableState,
        namer: Namer,
        reaper: &Reaper,
        recorder: Recorder,
        events: Option<Events>,
    ) -> Story<Self> {
        let (victims, unsynced, drafts, changes, hidden) = Default::default();
        let aim = Some(Aim::Nowhere);
        let follower = Follower {
            state,
            namer,
            recorder,
            events,
            aim,
            victims,
            unsynced,
            drafts,
            changes,
            hidden,
        };
        let follower = Arc::new(Mutex::new(follower));
        let shared = follower.clone();
        let tracer =
            Tracer::new(move |change, held: &mut HeldCall| locked(&shared).before(change, held));
        let reaper = reaper.under(tracer).map_err(|error| {
            let needs = "seccomp user notification, of Linux 5.19 on x86-64 or AArch64";
            Halt::new(Cause::Host, format!("the host forbids tracing ({error}); it takes {needs}"))
        })?;
        Ok(Self { reaper, follower })
    }

    pub fn aim(&self, aim: Aim) {
        locked(&self.follower).aim = Some(aim);
    }

    /// Stops following calls, and gives those who were killed, if the aim was reached.
    pub fn end(&self) -> Story<Option<Vec<Process>>> {
        let mut follower = locked(&self.follower);
        follower.aim = None;
        match (follower.victims.take(), follower.hidden.take()) {
            (None, Some(why)) => {
                let blind = format!("the host does not show which files the runner writes: {why}");
                Err(Halt::new(Cause::Host, blind))
            }
            (victims, _) => Ok(victims),
        }
    }

    pub fn saw_a_change(&self) -> bool {
        locked(&self.follower).changes > 0
    }

    /// The files that the runner made and never synced.
    pub fn unsynced_files(&self) -> HashSet<PathBuf> {
        locked(&self.follower).unsynced.clone()
    }
}

impl Follower {
    fn before(&mut self, change: io::Result<Change>, held: &mut HeldCall) {
        let Some(aim) = &self.aim else { return };
        let change = match change {
            Ok(change) => change,
            Err(error) => return self.hidden = Some(error.to_string()),
        };
        let Some(file) = self.state.name(&change.path) else { return self.follow(change) };
        let point = self.namer.next(change.call, file.as_ref());
        let is_fatal = match aim {
            Aim::Nowhere => false,
            Aim::At(wanted) => *wanted == point,
            Aim::FirstSync => {
                change.call == Call::Fsync
                    && self.unsynced.contains(&change.path)
                    && !self.drafts.contains(&point.file)
            }
        };
        if !is_fatal {
            self.changes += 1;
            self.follow(change);
            return self.recorder.record(&StateChange { point });
        }
        // Before the kill, so that the story never takes it for the runner's own end.
        self.events.iter().for_each(|events| events.send(Event::Crash));
        let victims = held.kill();
        let pids = victims.iter().map(|victim| victim.pid().as_raw()).collect();
        self.recorder.record(&Crashed { point, file, pids });
        (self.aim, self.victims) = (None, Some(victims));
    }

    fn follow(&mut self, Change { call, path, from, writes_through }: Change) {
        let renamed = from.as_ref().and_then(|from| self.state.name(from));
        self.drafts.extend(renamed.map(|name| self.namer.generalise(name.as_ref())));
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
