//! A loopback HTTP server behind a blocking facade, whose answers can be held back, streamed and broken off.

mod connection;
mod encoding;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::future::pending;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use hyper::header::{CONTENT_LENGTH, HeaderName, HeaderValue, TRANSFER_ENCODING};
use serde_json::Value;
use tokio::runtime::Handle;
use tokio::sync::{mpsc::UnboundedSender, mpsc::unbounded_channel, oneshot};

use crate::lock::locked;
use connection::{Head, Piece};

/// The most that is kept of a request's body, before and after decompression.
pub const BODY_LIMIT: usize = 32 << 20;

/// How long a write to a [`Stream`] waits for a client that has stopped reading.
const FLUSH_PATIENCE: Duration = Duration::from_secs(5);

/// A request, read to its end.
#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// Path and query.
    pub target: String,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    /// With its encodings undone.
    pub body: Vec<u8>,
    pub peer: SocketAddr,
    /// The body passed [`BODY_LIMIT`] and was cut there.
    pub oversized: bool,
    /// Why some of the body is still encoded, or lost.
    pub undecoded: Option<String>,
}

impl Request {
    /// The target without its query.
    pub fn path(&self) -> &str {
        self.target.split_once('?').map_or(&self.target, |(path, _)| path)
    }

    /// The first header of that lower-case name.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }
}

/// A whole answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Response {
    pub status: u16,
    pub content_type: String,
    /// Further headers. One of them may replace the content type.
    pub headers: BTreeMap<String, String>,
    pub chunks: Vec<Vec<u8>>,
}

impl Response {
    pub fn new(status: u16, content_type: &str, body: Vec<u8>) -> Self {
        Self {
            status,
            content_type: content_type.into(),
            headers: BTreeMap::new(),
            chunks: vec![body],
        }
    }

    pub fn json(status: u16, body: &Value) -> Self {
        Self::new(status, "application/json", body.to_string().into_bytes())
    }
}

/// Says why an answer cannot have this header.
pub(crate) fn check_header(name: &str, value: &str) -> Result<(), String> {
    let parsed = HeaderName::try_from(name).map_err(|_| format!("{name:?} is no header name"))?;
    if [CONTENT_LENGTH, TRANSFER_ENCODING].contains(&parsed) {
        return Err(format!("the header `{name}` is the server's to set"));
    }
    HeaderValue::try_from(value)
        .map(drop)
        .map_err(|_| format!("the header `{name}` cannot hold {value:?}"))
}

/// The right to answer one request, from any thread and at any time. Dropping it breaks the connection.
#[derive(Debug)]
pub struct Responder(oneshot::Sender<Head>);

impl Responder {
    /// Answers in full, without waiting for the client.
    pub fn send(self, response: Response) {
        let stream = self.begin_as(&response);
        for bytes in response.chunks {
            stream.push(Piece::Data { bytes, flushed: None });
        }
        stream.finish();
    }

    /// Sends the head of an answer whose body follows piece by piece.
    pub fn begin(self, status: u16, content_type: &str) -> Stream {
        self.begin_as(&Response::new(status, content_type, Vec::new()))
    }

    /// Sends the head of `response`, and leaves its body to the caller.
    pub(crate) fn begin_as(self, response: &Response) -> Stream {
        let (sender, pieces) = unbounded_channel();
        let mut headers = vec![("content-type".into(), response.content_type.clone())];
        headers.extend(response.headers.clone());
        // A client that has gone is no error: scenarios kill clients.
        let _ = self.0.send(Head { status: response.status, headers, pieces });
        Stream(sender)
    }
}

/// The body of an answer under way. Dropping it unfinished breaks the connection after what was written.
#[derive(Debug)]
pub struct Stream(UnboundedSender<Piece>);

impl Stream {
    /// Returns once the bytes are in the socket, or the client has gone.
    pub fn write(&mut self, bytes: &[u8]) {
        self.write_each([bytes]);
    }

    /// Writes each piece once the one before is in the socket. They share one time limit.
    pub(crate) fn write_each<'a>(&mut self, pieces: impl IntoIterator<Item = &'a [u8]>) {
        let deadline = Instant::now() + FLUSH_PATIENCE;
        for bytes in pieces {
            let (flushed, wait) = mpsc::channel();
            self.push(Piece::Data { bytes: bytes.to_vec(), flushed: Some(flushed) });
            // A piece that is sent just as the connection ends stays in the channel, and is never dropped.
            if !self.0.is_closed() {
                let _ = wait.recv_timeout(deadline.saturating_duration_since(Instant::now()));
            }
        }
    }

    pub fn finish(self) {
        self.push(Piece::End);
    }

    fn push(&self, piece: Piece) {
        let _ = self.0.send(piece);
    }
}

/// Serves on a free loopback port until the process ends. Each call of `handler` has a thread to itself.
pub fn serve(
    handler: impl Fn(Request, Responder) + Send + Sync + 'static,
) -> io::Result<SocketAddr> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    listener.set_nonblocking(true)?;
    let address = listener.local_addr()?;
    let runtime = runtime()?;
    let listener = {
        let _inside = runtime.enter();
        tokio::net::TcpListener::from_std(listener)?
    };
    let handler: connection::Handler = Arc::new(handler);
    let accept = async move {
        loop {
            match listener.accept().await {
                Ok((socket, peer)) => {
                    drop(tokio::spawn(connection::serve(socket, peer, handler.clone())))
                }
                // Out of descriptors, most likely: let the open connections run, so that some can close.
                Err(_) => tokio::task::yield_now().await,
            }
        }
    };
    runtime.spawn(accept);
    Ok(address)
}

/// One thread carries the connections of all servers.
fn runtime() -> io::Result<Handle> {
    static RUNNING: Mutex<Option<Handle>> = Mutex::new(None);
    let mut running = locked(&RUNNING);
    if let Some(handle) = &*running {
        return Ok(handle.clone());
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let handle = runtime.handle().clone();
    thread::Builder::new().name("http".into()).spawn(move || runtime.block_on(pending::<()>()))?;
    Ok(running.insert(handle).clone())
}
