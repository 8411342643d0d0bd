//! Where a story waits. The driver, the model and the watch each send what happens to one channel;
//! the coordinator takes it from there, holds the deadlines, and records.

use std::cell::{Cell, RefCell};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use crate::cell::{Process, wait_for_any_exit};
use crate::evidence::facts::{Cause, Halt};
use crate::evidence::{Fact, Recorder};
use crate::manifest::Deadlines;
use crate::starvation::Starvation;

/// How long a process has to end, before `--timeout-scale`.
pub const GRACE: Duration = Duration::from_secs(10);
/// Some changes announce themselves to no one, such as a daemon's answer to `pending`.
pub const LOOK_AGAIN: Duration = Duration::from_millis(100);
/// No event says that nothing more will happen: this much silence stands for it.
const QUIET: Duration = Duration::from_millis(250);
/// A wait is made longer by the time for which the cell had no core, up to this much: a runner can
/// starve itself.
const MOST_MADE_UP: Duration = Duration::from_secs(30);

/// A story goes on, or halts with the cause.
pub type Story<T = ()> = Result<T, Halt>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    ModelRequest,
    ProcessExit,
    ProbeReport,
    LedgerChange,
    /// The runner has answered its editor, or asked it something.
    Message,
    /// The runner is about to be killed at a crash point, so that no wait for it is of any use.
    Crash,
}

/// The sending end, for any thread.
#[derive(Clone)]
pub struct Events(Sender<Event>);

impl Events {
    pub fn send(&self, event: Event) {
        // It fails only once the story is over.
        let _ = self.0.send(event);
    }
}

#[derive(Clone, Copy, Default)]
struct Tally {
    events: u64,
    ledger_changes: u64,
    requests: u64,
    crashed: bool,
}

#[derive(Clone, Copy)]
struct Deadline {
    on_an_idle_host: Instant,
    starved_before: Duration,
}

pub struct Coordinator {
    pub recorder: Recorder,
    pub events: Events,
    inbox: Receiver<Event>,
    tally: Cell<Tally>,
    deadlines: Deadlines,
    /// Added to the limits of a launch and of a step.
    extension: Cell<Duration>,
    scale: f64,
    grace_ends: Cell<Deadline>,
    starvation: RefCell<Starvation>,
}

impl Coordinator {
    pub fn new(recorder: Recorder, deadlines: Deadlines, scale: f64) -> Self {
        let (sender, inbox) = mpsc::channel();
        let ((tally, extension), grace) = (Default::default(), GRACE.mul_f64(scale));
        let grace_ends =
            Deadline { on_an_idle_host: Instant::now() + grace, starved_before: Duration::ZERO };
        Self {
            recorder,
            events: Events(sender),
            inbox,
            tally,
            deadlines,
            extension,
            scale,
            grace_ends: Cell::new(grace_ends),
            starvation: RefCell::new(Starvation::new((grace / 10).max(LOOK_AGAIN))),
        }
    }

    pub fn record(&self, fact: &impl Fact) {
        self.recorder.record(fact);
    }

    pub fn scaled(&self, duration: Duration) -> Duration {
        duration.mul_f64(self.scale)
    }

    pub fn grace(&self) -> Duration {
        self.scaled(GRACE)
    }

    pub fn step_limit(&self) -> Duration {
        self.scaled(Duration::from_secs(self.deadlines.step_s.into()) + self.extension.get())
    }

    pub fn launch_limit(&self) -> Duration {
        self.scaled(Duration::from_secs(self.deadlines.launch_s.into()) + self.extension.get())
    }

    /// For a story that asks more work of the runner than its manifest's deadlines are meant for.
    pub fn extend_deadlines(&self, by: Duration) {
        self.extension.set(by);
    }

    /// The grace period begins with the latest stop, kill or end of a run: `delay` from now.
    pub fn begin_grace(&self, delay: Duration) {
        self.grace_ends.set(self.deadline_in(delay + self.grace()));
    }

    /// For when runcert has ended a process itself: the shell that waited for it needs a moment to
    /// follow, even if the grace period is over.
    pub fn leave_a_moment(&self) {
        let moment = self.grace() / 5;
        if self.grace_left() < moment {
            self.grace_ends.set(self.deadline_in(moment));
        }
    }

    pub fn grace_left(&self) -> Duration {
        self.left_until(self.grace_ends.get())
    }

    fn deadline_in(&self, limit: Duration) -> Deadline {
        let starved_before = self.starvation.borrow_mut().so_far();
        Deadline { on_an_idle_host: Instant::now() + limit, starved_before }
    }

    fn left_until(&self, deadline: Deadline) -> Duration {
        let starved = self.starvation.borrow_mut().so_far() - deadline.starved_before;
        let end = deadline.on_an_idle_host + starved.min(self.scaled(MOST_MADE_UP));
        end.saturating_duration_since(Instant::now())
    }

    /// Looks again at every event, until `look` finds something or `limit` has passed.
    pub fn wait<T>(
        &self,
        limit: Duration,
        look: impl FnMut() -> Story<Option<T>>,
    ) -> Story<Option<T>> {
        self.wait_until(self.deadline_in(limit), look)
    }

    fn wait_until<T>(
        &self,
        deadline: Deadline,
        mut look: impl FnMut() -> Story<Option<T>>,
    ) -> Story<Option<T>> {
        loop {
            let (before, left) = (self.take_in(None).events, self.left_until(deadline));
            let (is_last, found) = (left.is_zero(), look());
            let tally = self.take_in(None);
            if tally.crashed {
                return Err(Halt::new(Cause::RunnerEnded, "the runner was killed"));
            }
            match found? {
                None if !is_last && tally.events == before => {
                    self.take_in(self.inbox.recv_timeout(left.min(LOOK_AGAIN)).ok());
                }
                None if !is_last => {}
                found => return Ok(found),
            }
        }
    }

    /// Whether `holds` comes true within `limit`.
    pub fn until(&self, limit: Duration, mut holds: impl FnMut() -> bool) -> Story<bool> {
        Ok(self.wait(limit, || Ok(holds().then_some(())))?.is_some())
    }

    /// Whether `holds` comes true before the grace period that is under way has ended.
    pub fn within_grace(&self, mut holds: impl FnMut() -> bool) -> Story<bool> {
        Ok(self.wait_until(self.grace_ends.get(), || Ok(holds().then_some(())))?.is_some())
    }

    /// Waits until nothing has happened for a moment, to see whether a state lasts.
    pub fn settle(&self) -> Story {
        let deadline = Instant::now() + self.grace();
        loop {
            let before = self.take_in(None).events;
            let stirred = self.until(self.scaled(QUIET), || self.tally.get().events != before)?;
            if !stirred || Instant::now() > deadline {
                return Ok(());
            }
        }
    }

    /// Whether `process` exits within `limit`. It need not be a child, whose exit is an event.
    pub fn sees_exit(&self, process: &Process, limit: Duration) -> bool {
        let deadline = self.deadline_in(limit);
        loop {
            let left = self.left_until(deadline);
            let has_exited = wait_for_any_exit([process], left.min(LOOK_AGAIN));
            if has_exited || left.is_zero() {
                return has_exited;
            }
        }
    }

    pub fn ledger_changes(&self) -> u64 {
        self.take_in(None).ledger_changes
    }

    /// How often the runner has been heard to ask something of the outside.
    pub fn requests(&self) -> u64 {
        self.take_in(None).requests
    }

    pub fn has_crashed(&self) -> bool {
        self.take_in(None).crashed
    }

    /// The story has come past the crash, and can wait again.
    pub fn forget_crash(&self) {
        self.tally.set(Tally { crashed: false, ..self.take_in(None) });
    }

    fn take_in(&self, first: Option<Event>) -> Tally {
        let mut tally = self.tally.get();
        for event in first.into_iter().chain(self.inbox.try_iter()) {
            tally.events += 1;
            tally.ledger_changes += u64::from(event == Event::LedgerChange);
            tally.requests += u64::from(event == Event::ModelRequest);
            tally.crashed |= event == Event::Crash;
        }
        self.tally.set(tally);
        tally
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;
    use std::{io, thread};

    use nix::sched::{CpuSet, sched_getcpu, sched_setaffinity};
    use nix::unistd::Pid;

    use super::*;
    use crate::testing::coordinator;

    #[test]
    fn a_wait_looks_again_at_each_event_and_once_more_at_its_deadline() {
        let (coordinator, _) = coordinator();
        let mut looks = 0;
        // A thousand fresh looks would take over a minute.
        let came = coordinator.until(Duration::from_secs(20), || {
            let events = coordinator.events.clone();
            thread::spawn(move || events.send(Event::LedgerChange));
            looks += 1;
            looks == 1000
        });
        assert!(came.unwrap() && coordinator.ledger_changes() > 0);
        assert!(coordinator.until(Duration::ZERO, || true).unwrap());
        assert!(!coordinator.until(Duration::from_millis(5), || false).unwrap());
    }

    #[test]
    fn the_time_without_a_core_is_made_up_but_not_for_ever() {
        let mut one_core = CpuSet::new();
        one_core.set(sched_getcpu().unwrap()).unwrap();
        sched_setaffinity(Pid::from_raw(0), &one_core).unwrap();
        let spin = |_| Command::new("sh").args(["-c", "while :; do :; done"]).spawn().unwrap();
        let spinners = Vec::from_iter((0..8).map(spin));
        let recorder = Recorder::new(io::sink(), Instant::now());
        let (coordinator, began) =
            (Coordinator::new(recorder, Deadlines::default(), 0.05), Instant::now());
        let came = coordinator.until(coordinator.grace(), || false);
        let (waited, left) = (began.elapsed(), coordinator.grace_left());
        for mut spinner in spinners {
            spinner.kill().and_then(|()| spinner.wait()).unwrap();
        }
        assert!(!came.unwrap() && left < LOOK_AGAIN * 2);
        // Each has an eighth of a core, so with no limit it would be eight times as long.
        assert!(waited > coordinator.grace() * 2 && waited < coordinator.grace() * 7, "{waited:?}");
    }

    #[test]
    fn a_moment_follows_a_grace_period_that_is_over_and_shortens_none() {
        let (coordinator, _) = coordinator();
        coordinator.grace_ends.set(coordinator.deadline_in(Duration::ZERO));
        coordinator.leave_a_moment();
        assert!(
            (coordinator.grace() / 10..coordinator.grace()).contains(&coordinator.grace_left())
        );
        coordinator.begin_grace(coordinator.grace());
        coordinator.leave_a_moment();
        assert!(coordinator.grace_left() > coordinator.grace());
    }

    #[test]
    fn a_crash_ends_every_wait_until_it_is_forgotten() {
        let (coordinator, _) = coordinator();
        coordinator.events.send(Event::Crash);
        assert_eq!(coordinator.until(GRACE, || true).unwrap_err().cause, Cause::RunnerEnded);
        coordinator.forget_crash();
        assert!(coordinator.until(GRACE, || true).unwrap());
    }
}
