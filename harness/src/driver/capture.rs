//! One output stream of a runner command, scanned as it comes and kept in bounded space.

use std::io;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use super::source::Source;
use crate::evidence::facts::{Cause, CommandOutput, Halt, Stream};
use crate::evidence::{Excerpt, ExcerptBuilder, Recorder};
use crate::leak::StreamScan;

const PIECE: usize = 1 << 16;
const TERMINAL_PIECES: u64 = 20;

/// Gets each piece of a stream as it is read, and an empty one at its end.
pub(super) type Tap = Box<dyn FnMut(&[u8]) + Send>;

pub(super) fn untapped() -> Tap {
    Box::new(|_| ())
}

#[derive(Clone)]
pub(super) struct Capture(Arc<(Mutex<Inner>, Condvar)>);

struct Inner {
    command: u32,
    stream: Stream,
    recorder: Recorder,
    text: ExcerptBuilder,
    tap: Tap,
    /// Gone once the stream has been recorded.
    open: Option<(Source, StreamScan)>,
    /// A [`SlowReader`] does the reading for now.
    is_held: bool,
}

/// While there is one, a stream is read only when it says so.
pub struct SlowReader(Capture);

impl Capture {
    pub(super) fn start(
        source: Source,
        command: u32,
        stream: Stream,
        scan: StreamScan,
        recorder: Recorder,
        tap: Tap,
    ) -> io::Result<Self> {
        let (text, open) = (ExcerptBuilder::default(), Some((source.clone(), scan)));
        let inner = Inner { command, stream, recorder, text, tap, open, is_held: false };
        let capture = Self(Arc::new((Mutex::new(inner), Condvar::new())));
        let shared = capture.clone();
        thread::Builder::new().spawn(move || {
            while shared.drain_unless_held() {
                source.await_more();
            }
        })?;
        Ok(capture)
    }

    /// All that has been written so far. It does not wait for the end of the stream, which a
    /// daemon may hold open.
    pub(super) fn text(&self) -> Excerpt {
        let mut inner = self.inner();
        inner.drain();
        inner.text.excerpt()
    }

    pub(super) fn catch_up(&self) {
        self.inner().drain();
    }

    pub(super) fn close(&self) {
        let mut inner = self.inner();
        inner.drain();
        inner.record();
    }

    pub(super) fn hold(&self) -> SlowReader {
        let mut inner = self.inner();
        inner.drain();
        inner.is_held = true;
        SlowReader(self.clone())
    }

    /// Says whether the stream is still open.
    fn drain_unless_held(&self) -> bool {
        let released = self.0.1.wait_while(self.inner(), |inner| inner.is_held);
        let mut inner = released.unwrap_or_else(PoisonError::into_inner);
        inner.drain();
        inner.open.is_some()
    }

    fn inner(&self) -> MutexGuard<'_, Inner> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl SlowReader {
    /// The bytes that wait to be read.
    pub fn backlog(&self) -> u64 {
        self.0.inner().backlog()
    }

    pub fn read_at_most(&self, bytes: usize) {
        self.0.inner().read(&mut vec![0; bytes]);
    }
}

impl Drop for SlowReader {
    fn drop(&mut self) {
        self.0.inner().is_held = false;
        self.0.0.1.notify_all();
    }
}

impl Inner {
    fn backlog(&self) -> u64 {
        self.open.as_ref().map_or(0, |(source, _)| source.backlog())
    }

    /// Reads what is there by now, and the end if that follows. A writer cannot keep it going.
    fn drain(&mut self) {
        let mut buffer = [0; PIECE];
        // A terminal hands over 4 kB at a time, and counts no more than that as its backlog.
        for _ in 0..self.backlog().div_ceil(PIECE as u64) + TERMINAL_PIECES {
            if !self.read(&mut buffer) {
                return;
            }
        }
    }

    /// Says whether there may be more.
    fn read(&mut self, buffer: &mut [u8]) -> bool {
        let Some((source, scan)) = &mut self.open else { return false };
        match source.read(buffer) {
            Some(length @ 1..) => {
                scan.feed(&buffer[..length]);
                self.text.push(&buffer[..length]);
                (self.tap)(&buffer[..length]);
                return !source.was_overrun();
            }
            Some(0) => self.record(),
            None => {}
        }
        false
    }

    fn record(&mut self) {
        let Some((source, scan)) = self.open.take() else { return };
        (self.tap)(&[]);
        let (command, stream, text) = (self.command, self.stream, self.text.excerpt());
        let (leaks, unread) = scan.finish().flattened();
        self.recorder.record(&CommandOutput { command, stream, text, leaks, unread });
        if source.was_overrun() {
            let unread = format!("the runner's {stream} ran over 1 GiB ahead of the leak scan");
            self.recorder.record(&Halt::new(Cause::Mismatch, unread));
        }
    }
}
