//! How long the cell has been ready to work and has had no core. A busy host is not the runner's fault.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use crate::cell::queued_for_a_core;

pub struct Starvation {
    so_far: Duration,
    look_every: Duration,
    looked: Instant,
    /// By thread, at that look.
    queued: HashMap<i32, Duration>,
}

impl Starvation {
    pub fn new(look_every: Duration) -> Self {
        Self { so_far: Duration::ZERO, look_every, looked: Instant::now(), queued: HashMap::new() }
    }

    pub fn so_far(&mut self) -> Duration {
        let elapsed = self.looked.elapsed();
        if elapsed >= self.look_every {
            self.looked = Instant::now();
            self.add(queued_for_a_core(), elapsed);
        }
        self.so_far
    }

    /// Threads wait side by side, so the one that waited longest stands for all.
    fn add(&mut self, queued: HashMap<i32, Duration>, elapsed: Duration) {
        let since_last = |(thread, total): (_, &Duration)| {
            total.saturating_sub(self.queued.get(thread).copied().unwrap_or_default())
        };
        self.so_far += queued.iter().map(since_last).max().unwrap_or_default().min(elapsed);
        self.queued = queued;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_wait_between_two_looks_counts_and_never_for_more_than_the_time_between_them() {
        let mut starvation = Starvation::new(Duration::MAX);
        let looks: [(&[(i32, u64)], u128); 5] = [
            (&[], 0),
            (&[(1, 300), (2, 500)], 500),
            (&[(1, 300), (2, 500)], 500),
            (&[(1, 700), (3, 100)], 900),
            (&[(1, 9000)], 1900),
        ];
        for (threads, due) in looks {
            let queued = threads.iter().map(|&(thread, ms)| (thread, Duration::from_millis(ms)));
            starvation.add(queued.collect(), Duration::from_secs(1));
            assert_eq!(starvation.so_far().as_millis(), due);
        }
    }
}
