//! One output stream of a runner command, scanned as it comes and kept in bounded space.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use crate::evidence::facts::{CommandOutput, Stream};
use crate::evidence::{Excerpt, ExcerptBuilder, Recorder};
use crate::leak::StreamScan;

/// More than a pipe can hold, so that one drain takes all that a finished command wrote.
const READS_PER_DRAIN: usize = 32;

#[derive(Clone)]
pub(super) struct Capture(Arc<Mutex<Inner>>);

struct Inner {
    command: u32,
    stream: Stream,
    recorder: Recorder,
    text: ExcerptBuilder,
    /// Gone once the stream has been recorded.
    open: Option<(Arc<OwnedFd>, StreamScan)>,
}

impl Capture {
    pub(super) fn start(
        pipe: OwnedFd,
        command: u32,
        stream: Stream,
        scan: StreamScan,
        recorder: Recorder,
    ) -> io::Result<Self> {
        fcntl(&pipe, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        let pipe = Arc::new(pipe);
        let (text, open) = (ExcerptBuilder::default(), Some((pipe.clone(), scan)));
        let capture = Self(Arc::new(Mutex::new(Inner { command, stream, recorder, text, open })));
        let shared = capture.clone();
        thread::Builder::new().spawn(move || {
            while shared.drained().open.is_some() {
                // An interrupted wait only means an early look.
                let _ =
                    poll(&mut [PollFd::new(pipe.as_fd(), PollFlags::POLLIN)], PollTimeout::NONE);
            }
        })?;
        Ok(capture)
    }

    /// All that has been written so far. It does not wait for the end of the stream, which a
    /// daemon may hold open.
    pub(super) fn text(&self) -> Excerpt {
        self.drained().text.excerpt()
    }

    pub(super) fn close(&self) {
        self.drained().record();
    }

    fn drained(&self) -> MutexGuard<'_, Inner> {
        let mut inner = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        inner.drain();
        inner
    }
}

impl Inner {
    fn drain(&mut self) {
        let mut buffer = [0; 1 << 16];
        for _ in 0..READS_PER_DRAIN {
            let Some((pipe, scan)) = &mut self.open else { return };
            match nix::unistd::read(&**pipe, &mut buffer) {
                Err(Errno::EAGAIN) => return,
                Err(Errno::EINTR) => {}
                Ok(0) | Err(_) => self.record(),
                Ok(length) => {
                    scan.feed(&buffer[..length]);
                    self.text.push(&buffer[..length]);
                }
            }
        }
    }

    fn record(&mut self) {
        if let Some((_, scan)) = self.open.take() {
            let (command, stream, text) = (self.command, self.stream, self.text.excerpt());
            self.recorder.record(&CommandOutput { command, stream, text, leaks: scan.finish() });
        }
    }
}
