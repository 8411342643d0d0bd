//! The memory of the runner with all its helpers. The kernel forgets a process's peak when it exits,
//! so the peaks are followed.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use procfs::process::{Process, Stat, StatFlags};

use crate::cell::{Roles, runners_tree};

/// No process fills more than a few tens of MiB in this time.
const PERIOD: Duration = Duration::from_millis(10);
const REST_PER_LOOK: u32 = 4;

/// It follows them until it is dropped.
pub struct TreeMemory(Arc<Mutex<Growth>>);

struct Growth {
    roles: Roles,
    /// By pid and start time.
    at_first: HashMap<(i32, u64), Held>,
    /// What the forks had from their parents, which they share with them.
    inherited: HashMap<(i32, u64), Held>,
    most_kib: u64,
}

/// In KiB.
#[derive(Clone, Copy, Default)]
struct Held {
    peak: u64,
    /// Without mapped files, which several processes may share.
    private: u64,
}

impl Held {
    fn by(pid: i32) -> Option<Self> {
        let status = Process::new(pid).and_then(|process| process.status()).ok()?;
        Some(Self { peak: status.vmhwm?, private: status.rssanon? + status.vmswap? })
    }

    fn max(self, other: Self) -> Self {
        Self { peak: self.peak.max(other.peak), private: self.private.max(other.private) }
    }
}

impl TreeMemory {
    /// Lowers each peak to what is used now, so that a high one from the start hides no growth.
    pub fn follow(roles: Roles) -> io::Result<Self> {
        const RESET_PEAK: &str = "5";
        let mut at_first = HashMap::new();
        for Stat { pid, starttime, .. } in runners_tree(&roles)? {
            // Where that is refused, growth is measured from the old peak, in the runner's favour.
            let _ = fs::write(format!("/proc/{pid}/clear_refs"), RESET_PEAK);
            at_first.extend(Held::by(pid).map(|held| ((pid, starttime), held)));
        }
        let growth = Growth { roles, at_first, inherited: HashMap::new(), most_kib: 0 };
        let memory = Self(Arc::new(Mutex::new(growth)));
        let shared = Arc::downgrade(&memory.0);
        thread::spawn(move || {
            while let Some(growth) = shared.upgrade() {
                let began = Instant::now();
                // A failure here is met again, and reported, by the last look.
                let _ = Self(growth).most_growth_kib();
                thread::sleep((began.elapsed() * REST_PER_LOOK).clamp(PERIOD, PERIOD * 4));
            }
        });
        Ok(memory)
    }

    /// The most by which one process has grown, or all that lived at one time together.
    pub fn most_growth_kib(&self) -> io::Result<u64> {
        let mut growth = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut together, mut alone) = (0, 0);
        for process in runners_tree(&growth.roles)? {
            let Some(now) = Held::by(process.pid) else { continue };
            let before = growth.baseline(&process, now);
            together += now.private.cast_signed() - before.private.cast_signed();
            alone = alone.max(now.peak.saturating_sub(before.peak));
        }
        growth.most_kib = growth.most_kib.max(alone).max(together.try_into().unwrap_or(0));
        Ok(growth.most_kib)
    }
}

impl Growth {
    fn baseline(&mut self, process: &Stat, now: Held) -> Held {
        let identity = (process.pid, process.starttime);
        if let Some(held) = self.at_first.get(&identity) {
            return *held;
        }
        if process.flags & StatFlags::PF_FORKNOEXEC.bits() == 0 {
            return Held::default();
        }
        *self.inherited.entry(identity).or_insert_with(|| {
            let is_orphan = process.ppid == std::process::id().cast_signed();
            let parents = Held::by(process.ppid).filter(|_| !is_orphan).unwrap_or(now);
            let earlier = self.at_first.iter().find(|((pid, _), _)| *pid == process.ppid);
            earlier.map_or(parents, |(_, held)| held.max(parents))
        })
    }
}
