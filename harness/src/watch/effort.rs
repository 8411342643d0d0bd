//! What the runner and its helpers spend over a stretch of time: the processor, and writes.

use std::collections::HashMap;
use std::io;
use std::time::{Duration, Instant};

use procfs::process::Process;

use crate::cell::{Roles, runners_tree};
use crate::evidence::facts::Idled;

/// All that they have spent so far, those that have ended included.
#[derive(Clone)]
pub struct Effort {
    at: Instant,
    processor: Duration,
    /// Nothing, if the kernel keeps no count or hides one.
    written: Option<u64>,
    /// How long each living thread has run, and has waited for a core.
    threads: HashMap<i32, (Duration, Duration)>,
}

impl Effort {
    pub fn so_far(roles: &Roles) -> io::Result<Self> {
        // A parent is credited with what the children that it reaps have spent, and init reaps orphans.
        let own = Process::myself().and_then(|own| own.stat()).map_err(io::Error::other)?;
        let mut ticks = (own.cutime + own.cstime).cast_unsigned();
        let (at, mut written, mut threads) = (Instant::now(), Some(0), HashMap::new());
        for stat in runners_tree(roles)? {
            ticks += stat.utime + stat.stime + (stat.cutime + stat.cstime).cast_unsigned();
            let Ok(process) = Process::new(stat.pid) else { continue };
            match process.io() {
                Ok(counts) => written = written.map(|sum| sum + counts.wchar),
                // One that is ending has no memory any more, and shows no counts.
                Err(_) if process.stat().is_ok_and(|now| now.vsize > 0) => written = None,
                Err(_) => {}
            }
            threads.extend(process.tasks().into_iter().flatten().flatten().filter_map(|thread| {
                let times = thread.schedstat().ok()?;
                let [ran, waited] =
                    [times.sum_exec_runtime, times.run_delay].map(Duration::from_nanos);
                Some((thread.tid, (ran, waited)))
            }));
        }
        let processor = Duration::from_millis(ticks * 1000 / procfs::ticks_per_second());
        Ok(Self { at, processor, written, threads })
    }

    pub fn since(&self, earlier: &Self) -> Idled {
        let (lasted, used) =
            (self.at - earlier.at, self.processor.saturating_sub(earlier.processor));
        // A thread goes on at its own pace for the time in which a busy machine kept it waiting.
        let withheld = self.threads.iter().map(|(thread, (ran, waited))| {
            let (ran_before, waited_before) =
                earlier.threads.get(thread).copied().unwrap_or_default();
            let (ran, waited) =
                (ran.saturating_sub(ran_before), waited.saturating_sub(waited_before));
            let free = lasted.saturating_sub(waited).max(ran).max(Duration::from_millis(1));
            waited.min(lasted).mul_f64(ran.div_duration_f64(free))
        });
        Idled {
            lasted_ms: lasted.as_millis() as u64,
            used_ms: used.as_millis() as u64,
            wanted_ms: (used + withheld.sum::<Duration>()).as_millis() as u64,
            written: self.written.zip(earlier.written).map(|(now, then)| now.saturating_sub(then)),
        }
    }
}
