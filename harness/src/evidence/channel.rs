//! Evidence leaves the cell as a stream, so the cell never sees the folder that it is kept in,
//! and what was recorded survives the cell's sudden end.

use std::collections::HashSet;
use std::io::{self, BufRead, Read, Write};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::{Fact, Line, Store};
use crate::relay::RelayRequest;

/// One line of the stream. A file's bytes follow its line.
#[derive(Serialize, Deserialize)]
enum Frame {
    Fact(Line),
    File { name: String, length: u64 },
    Relay(RelayRequest),
}

/// Records evidence from any thread in the cell.
#[derive(Clone)]
pub struct Recorder {
    sink: Arc<Mutex<dyn Write + Send>>,
    began: Instant,
}

impl Recorder {
    pub fn new(sink: impl Write + Send + 'static, began: Instant) -> Self {
        Self { sink: Arc::new(Mutex::new(sink)), began }
    }

    pub fn record<T: Fact>(&self, fact: &T) {
        self.send(&Frame::Fact(Line::new(fact, self.began)), &[]);
    }

    /// Saves a file under `name`, a relative path in the scenario's evidence folder.
    pub fn attach(&self, name: &str, bytes: &[u8]) {
        self.send(&Frame::File { name: name.to_owned(), length: bytes.len() as u64 }, bytes);
    }

    /// Asks runcert, which alone has a network, to put a request to the live model.
    pub(crate) fn relay(&self, request: RelayRequest) {
        self.send(&Frame::Relay(request), &[]);
    }

    fn send(&self, frame: &Frame, bytes: &[u8]) {
        let mut line = serde_json::to_vec(frame).expect("a frame is plain data");
        line.push(b'\n');
        let mut sink = self.sink.lock().unwrap_or_else(PoisonError::into_inner);
        // Only runcert's own end breaks the stream, and the supervisor then ends the cell.
        let _ = sink.write_all(&line).and_then(|()| sink.write_all(bytes));
    }
}

impl Line {
    pub(super) fn new<T: Fact>(fact: &T, began: Instant) -> Self {
        let fact = serde_json::value::to_raw_value(fact).expect("a fact is plain data");
        Self { at_us: began.elapsed().as_micros() as u64, kind: T::KIND.to_owned(), fact }
    }
}

impl Store {
    /// Saves all that a [`Recorder`] sends, until the stream ends. Gives the kinds of fact that came.
    pub fn receive(
        &mut self,
        mut stream: impl BufRead,
        relay: impl Fn(RelayRequest),
    ) -> io::Result<HashSet<String>> {
        let (mut line, mut kinds) = (Vec::new(), HashSet::new());
        // A line without its newline was cut off by the end of the cell.
        while stream.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            match serde_json::from_slice(&line)? {
                Frame::Relay(request) => relay(request),
                Frame::Fact(fact) => {
                    self.append(&fact)?;
                    kinds.insert(fact.kind);
                }
                Frame::File { name, length } => {
                    self.save(&name, length, stream.by_ref().take(length))?;
                }
            }
            line.clear();
        }
        Ok(kinds)
    }
}
