//! Says on stderr, now and then, how far a long run has come and how long it may still take.

use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

const EVERY: Duration = Duration::from_secs(15);

/// Counts plays. A sweep adds its own, once it knows them.
#[derive(Default)]
pub(crate) struct Progress {
    due: AtomicUsize,
    done: AtomicUsize,
}

impl Progress {
    pub(crate) fn expect(&self, plays: usize) {
        self.due.fetch_add(plays, Relaxed);
    }

    pub(crate) fn count(&self) {
        self.done.fetch_add(1, Relaxed);
    }

    pub(crate) fn line(&self, elapsed: Duration) -> String {
        let (done, due) = (self.done.load(Relaxed), self.due.load(Relaxed));
        format!("{done} of {due} plays done{}", time_left(pace(elapsed, done, due)))
    }
}

/// What the rest takes at the pace so far, once there is one.
pub(crate) fn pace(elapsed: Duration, done: usize, due: usize) -> Option<Duration> {
    (done > 0).then(|| elapsed.mul_f64(due.saturating_sub(done) as f64 / done as f64))
}

pub(crate) fn time_left(left: Option<Duration>) -> String {
    match left.map(|left| left.as_secs()) {
        None => String::new(),
        Some(seconds @ ..100) => format!(", about {} s left", seconds.div_ceil(5).max(1) * 5),
        Some(seconds) => format!(", about {} min left", (seconds + 30) / 60),
    }
}

/// Does `work`, and meanwhile prints what `line` makes of the time since it began.
pub(crate) fn showing<T>(line: impl Fn(Duration) -> String + Send, work: impl FnOnce() -> T) -> T {
    let ((working, ended), began) = (mpsc::channel::<()>(), Instant::now());
    thread::scope(|scope| {
        scope.spawn(move || {
            while ended.recv_timeout(EVERY) == Err(RecvTimeoutError::Timeout) {
                // A closed stderr is no reason to lose the run.
                let _ = writeln!(io::stderr(), "{:>12} {}", "progress", line(began.elapsed()));
            }
        });
        let _working = working;
        work()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_left_follows_from_the_pace_so_far() {
        let (progress, minute) = (Progress::default(), Duration::from_secs(60));
        progress.expect(4);
        assert_eq!(progress.line(minute), "0 of 4 plays done");
        progress.count();
        assert_eq!(progress.line(minute), "1 of 4 plays done, about 3 min left");
        progress.count();
        assert_eq!(progress.line(minute), "2 of 4 plays done, about 60 s left");
    }
}
