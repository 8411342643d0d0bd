//! Says when a further cell may start. Cells mostly wait, for grace periods above all, so by default
//! one more starts whenever the cores have been idle. Those who ask first come first.

use std::num::NonZeroUsize;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use procfs::{CurrentSI, KernelStats};

use super::memory;

/// The cells for each core that may always run, and the most that ever do.
const PER_CORE: [usize; 2] = [2, 12];
/// Long enough for a runner that was just started to show in the load.
const LOOK_EVERY: Duration = Duration::from_millis(200);
/// With this share of the cores at work, none is idle.
const BUSY: f64 = 0.9;
/// A runner that takes a flood or a large session needs that much.
const MEMORY_TO_SPARE: u64 = 2 << 30;

pub(super) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZeroUsize::get)
}

pub(crate) struct Slots {
    least: usize,
    most: usize,
    queue: Mutex<Queue>,
    changed: Condvar,
}

#[derive(Default)]
struct Queue {
    taken: usize,
    tickets: u64,
    served: u64,
    /// When the load was last looked at, and how long all cores had worked by then.
    look: Option<(Instant, Duration)>,
}

pub(crate) struct Slot<'a>(&'a Slots);

impl Slots {
    /// With `jobs`, that many run at once, whatever the load.
    pub(super) fn new(jobs: Option<NonZeroUsize>) -> Self {
        let [least, most] = PER_CORE.map(|each| jobs.map_or(each * cores(), NonZeroUsize::get));
        Self { least, most, queue: Mutex::default(), changed: Condvar::new() }
    }

    pub(crate) fn most(&self) -> usize {
        self.most
    }

    pub(crate) fn take(&self) -> Slot<'_> {
        let mut queue = self.queue();
        let ticket = queue.tickets;
        queue.tickets += 1;
        while queue.served != ticket
            || queue.taken >= self.most
            || queue.taken >= self.least && !queue.has_seen_room()
        {
            let waited = self.changed.wait_timeout(queue, LOOK_EVERY);
            queue = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
        (queue.taken, queue.served) = (queue.taken + 1, ticket + 1);
        self.changed.notify_all();
        Slot(self)
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Queue {
    /// Each look lets one cell start at most.
    fn has_seen_room(&mut self) -> bool {
        if self.look.is_some_and(|(at, _)| at.elapsed() < LOOK_EVERY) {
            return false;
        }
        let Ok(KernelStats { total, .. }) = KernelStats::current() else { return false };
        let extra = [total.irq_duration(), total.softirq_duration(), total.steal_duration()];
        let worked = total.user_duration() + total.nice_duration() + total.system_duration();
        let worked = worked + extra.into_iter().flatten().sum();
        let is_idle = self.look.replace((Instant::now(), worked)).is_some_and(|(at, before)| {
            worked.saturating_sub(before) < at.elapsed().mul_f64(BUSY * cores() as f64)
        });
        is_idle && memory::available() > MEMORY_TO_SPARE
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        self.0.queue().taken -= 1;
        self.0.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    #[test]
    fn no_more_than_the_jobs_run_at_once_and_in_the_order_in_which_they_asked() {
        let (slots, order) = (Slots::new(NonZeroUsize::new(1)), Mutex::new(Vec::new()));
        thread::scope(|scope| {
            let first = slots.take();
            for number in 1..=5 {
                let (slots, order) = (&slots, &order);
                scope.spawn(move || (slots.take(), order.lock().unwrap().push(number)).1);
                while slots.queue().tickets <= number {
                    thread::yield_now();
                }
            }
            assert!(order.lock().unwrap().is_empty());
            drop(first);
        });
        assert_eq!(order.into_inner().unwrap(), [1, 2, 3, 4, 5]);
    }
}
