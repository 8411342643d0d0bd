//! Samples the process table: each process's lifetime, and what its command line gives away.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{io, thread};

use crate::cell::descendants;
use crate::evidence::Recorder;
use crate::evidence::facts::{ProcessGone, ProcessSeen};
use crate::leak::Scanner;

/// The kernel tells an unprivileged process of no exec, so the table is read this often.
const PERIOD: Duration = Duration::from_millis(20);
/// On a crowded host it is read less often, to keep to a twentieth of one core.
const REST_PER_LOOK: u32 = 20;

/// Those of the living processes, by pid and start time.
type CommandLines = HashMap<(i32, u64), Vec<String>>;

#[derive(Clone)]
pub(super) struct Sampler {
    known: Arc<Mutex<CommandLines>>,
    scanner: Scanner,
    recorder: Recorder,
}

impl Sampler {
    pub(super) fn start(scanner: Scanner, recorder: Recorder) -> Self {
        let sampler = Self { known: Arc::default(), scanner, recorder };
        let shared = sampler.clone();
        thread::spawn(move || {
            let mut rest = PERIOD;
            loop {
                thread::sleep(rest);
                let began = Instant::now();
                // A failure here is met again, and reported, by the look at the next gate.
                let _ = shared.look();
                rest = (began.elapsed() * REST_PER_LOOK).clamp(PERIOD, PERIOD * 10);
            }
        });
        sampler
    }

    pub(super) fn look(&self) -> io::Result<()> {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let mut before = std::mem::take(&mut *known);
        for process in descendants()? {
            let identity = (process.pid, process.started);
            known.insert(identity, process.argv.clone());
            if before.remove(&identity).as_ref() != Some(&process.argv) && !process.argv.is_empty()
            {
                let leaks = self.scanner.scan(process.argv.join(" ").as_bytes());
                self.recorder.record(&ProcessSeen { process, leaks });
            }
        }
        before.into_keys().for_each(|(pid, _)| self.recorder.record(&ProcessGone { pid }));
        Ok(())
    }
}
