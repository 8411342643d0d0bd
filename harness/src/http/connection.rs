//! One connection, on the asynchronous side of the facade.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::task::{Context, Poll, ready};

use http_body_util::BodyExt;
use hyper::body::{Bytes, Frame, Incoming};
use hyper::header::HeaderName;
use hyper::rt::ReadBufCursor;
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tokio::sync::{Semaphore, SemaphorePermit, mpsc::UnboundedReceiver, oneshot};

use super::encoding::decode;
use super::{BODY_LIMIT, Request, Responder};

pub(super) type Handler = Arc<dyn Fn(Request, Responder) + Send + Sync>;
type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Bodies that are larger than this, or compressed, take turns, so that a flood of them is not
/// all in memory at once.
const SMALL_BODY: usize = 1 << 20;
static LARGE_BODIES: Semaphore = Semaphore::const_new(4);

#[derive(Debug)]
pub(super) struct Head {
    pub status: u16,
    /// Of two with one name, the later counts.
    pub headers: Vec<(String, String)>,
    pub pieces: UnboundedReceiver<Piece>,
}

#[derive(Debug)]
pub(super) enum Piece {
    /// `flushed` is dropped once the bytes are in the socket.
    Data {
        bytes: Vec<u8>,
        flushed: Option<mpsc::Sender<Infallible>>,
    },
    End,
}

pub(super) async fn serve(socket: TcpStream, peer: SocketAddr, handler: Handler) {
    let _ = socket.set_nodelay(true);
    let after_flush = AfterFlush::default();
    let socket = Socket { inner: TokioIo::new(socket), after_flush: after_flush.clone() };
    let service = hyper::service::service_fn(|request| {
        answer(request, peer, handler.clone(), after_flush.clone())
    });
    // The client vanished, or the handler broke the connection on purpose.
    let _ = hyper::server::conn::http1::Builder::new().serve_connection(socket, service).await;
}

async fn answer(
    request: hyper::Request<Incoming>,
    peer: SocketAddr,
    handler: Handler,
    after_flush: AfterFlush,
) -> Result<hyper::Response<Body>, Failure> {
    let (request, turn) = collect(request, peer).await?;
    let (responder, head) = oneshot::channel();
    tokio::task::spawn_blocking(move || {
        handler(decode(request), Responder(responder));
        drop(turn);
    });
    let Head { status, headers, pieces } = head.await?;
    let mut response =
        hyper::Response::builder().status(status).body(Body { pieces, after_flush })?;
    for (name, value) in headers {
        response.headers_mut().insert(HeaderName::try_from(name)?, value.try_into()?);
    }
    Ok(response)
}

async fn collect(
    request: hyper::Request<Incoming>,
    peer: SocketAddr,
) -> Result<(Request, Option<SemaphorePermit<'static>>), Failure> {
    let (mut head, mut incoming) = request.into_parts();
    let (mut body, mut turn) = (Vec::new(), None);
    while body.len() <= BODY_LIMIT
        && let Some(frame) = incoming.frame().await
    {
        match frame?.into_data() {
            Ok(data) => body.extend_from_slice(&data),
            Err(frame) => {
                for (name, value) in frame.trailers_ref().into_iter().flatten() {
                    head.headers.try_append(name, value.clone())?;
                }
            }
        }
        let is_large = body.len() > SMALL_BODY || head.headers.contains_key("content-encoding");
        if is_large && turn.is_none() {
            turn = Some(LARGE_BODIES.acquire().await?);
        }
    }
    let headers = head.headers.iter();
    let request = Request {
        method: head.method.to_string(),
        target: head.uri.path_and_query().map(ToString::to_string).unwrap_or_default(),
        headers: headers
            .map(|(name, value)| {
                (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into())
            })
            .collect(),
        oversized: body.len() > BODY_LIMIT,
        undecoded: None,
        body,
        peer,
    };
    Ok((request, turn))
}

/// What waits for hyper to empty its buffer. A body that simply failed would make hyper discard that buffer.
#[derive(Clone, Default)]
struct AfterFlush(Arc<Mutex<Waiting>>);

#[derive(Default)]
struct Waiting {
    writers: Vec<mpsc::Sender<Infallible>>,
    break_off: bool,
}

impl AfterFlush {
    fn waiting(&self) -> MutexGuard<'_, Waiting> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Body {
    pieces: UnboundedReceiver<Piece>,
    after_flush: AfterFlush,
}

impl hyper::body::Body for Body {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        match ready!(self.pieces.poll_recv(cx)) {
            Some(Piece::Data { bytes, flushed }) => {
                self.after_flush.waiting().writers.extend(flushed);
                Poll::Ready(Some(Ok(Frame::data(bytes.into()))))
            }
            Some(Piece::End) => Poll::Ready(None),
            None => {
                // hyper flushes whenever a body is pending, and that flush ends the connection.
                self.after_flush.waiting().break_off = true;
                Poll::Pending
            }
        }
    }
}

struct Socket {
    inner: TokioIo<TcpStream>,
    after_flush: AfterFlush,
}

impl hyper::rt::Read for Socket {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: ReadBufCursor<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.inner).poll_read(cx, buffer)
    }
}

impl hyper::rt::Write for Socket {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.inner).poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        ready!(Pin::new(&mut self.inner).poll_flush(cx))?;
        let mut waiting = self.after_flush.waiting();
        waiting.writers.clear();
        Poll::Ready(if waiting.break_off {
            Err(io::ErrorKind::ConnectionAborted.into())
        } else {
            Ok(())
        })
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.inner).poll_shutdown(cx)
    }
}
