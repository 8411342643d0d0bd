//! What runcert does when it is asked to stop.

use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::{io, process, thread};

use nix::sys::signal::{SigSet, Signal};

/// Ends every cell when runcert is asked to stop. Until there is one, it ends runcert at once.
#[derive(Clone, Default)]
pub struct Interrupt(Arc<Mutex<Lifelines>>);

#[derive(Default)]
struct Lifelines {
    signal: Option<Signal>,
    open: Vec<Weak<UnixStream>>,
    /// There is something to finish before runcert exits.
    deferred: bool,
}

impl Interrupt {
    /// Call it before any thread is started: threads inherit the blocked signals.
    pub fn on_signals() -> io::Result<Self> {
        let signals = SigSet::from_iter([Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP]);
        signals.thread_block()?;
        let interrupt = Self::default();
        let shared = interrupt.clone();
        thread::spawn(move || shared.note(signals.wait().ok(), None));
        Ok(interrupt)
    }

    pub fn signal(&self) -> Option<Signal> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).signal
    }

    /// From now on, it is up to the caller to see the [signal](Self::signal) and to exit.
    pub fn defer(&self) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).deferred = true;
    }

    /// Notes a signal or a new lifeline; once there is a signal, every lifeline is cut.
    pub(super) fn note(&self, signal: Option<Signal>, lifeline: Option<&Arc<UnixStream>>) {
        let mut lifelines = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        lifelines.deferred |= lifeline.is_some();
        if let Some(signal) = signal.filter(|_| !lifelines.deferred) {
            process::exit(128 + signal as i32);
        }
        lifelines.signal = lifelines.signal.or(signal);
        lifelines.open.retain(|lifeline| lifeline.strong_count() > 0);
        lifelines.open.extend(lifeline.map(Arc::downgrade));
        if lifelines.signal.is_some() {
            lifelines.open.iter().filter_map(Weak::upgrade).for_each(|lifeline| cut(&lifeline));
        }
    }
}

pub(super) fn cut(lifeline: &UnixStream) {
    // It fails only when the supervisor has already gone.
    let _ = lifeline.shutdown(Shutdown::Write);
}
