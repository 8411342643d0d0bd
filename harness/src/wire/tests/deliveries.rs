//! How a reply arrives at a client on a real connection.

use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::{LazyLock, Mutex, mpsc};

use super::*;

/// One server for all exchanges, which take turns.
static SERVER: LazyLock<Mutex<(SocketAddr, mpsc::Receiver<Responder>)>> = LazyLock::new(|| {
    let (sender, responders) = mpsc::channel();
    let address = crate::http::serve(move |_, responder| sender.send(responder).unwrap());
    Mutex::new((address.unwrap(), responders))
});

#[derive(Debug, PartialEq)]
enum End {
    Finished,
    Broken,
}

struct Arrival {
    head: String,
    chunks: Vec<Vec<u8>>,
    end: End,
}

impl Arrival {
    fn text(&self) -> String {
        String::from_utf8(self.chunks.concat()).unwrap()
    }
}

fn send(api: Api, streaming: bool, reply: &Reply) -> (TcpStream, Option<Stream>) {
    let server = SERVER.lock().unwrap();
    let mut client = TcpStream::connect(server.0).unwrap();
    client.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    client.write_all(b"POST / HTTP/1.1\r\nContent-Length: 0\r\n\r\n").unwrap();
    (client, api.send(api.reply(&asking(streaming), reply), reply, server.1.recv().unwrap()))
}

/// Reads the chunks by hand, since an HTTP client would hide where they end.
fn receive(client: impl Read) -> Arrival {
    let mut client = BufReader::new(client);
    let (mut head, mut chunks) = (String::new(), Vec::new());
    while client.read_line(&mut head).unwrap() > "\r\n".len() {}
    loop {
        let mut line = String::new();
        if client.read_line(&mut line).unwrap() == 0 {
            return Arrival { head, chunks, end: End::Broken };
        }
        let size = usize::from_str_radix(line.trim(), 16).unwrap();
        if size == 0 {
            return Arrival { head, chunks, end: End::Finished };
        }
        let mut chunk = vec![0; size + "\r\n".len()];
        client.read_exact(&mut chunk).unwrap();
        chunks.push(chunk[..size].to_vec());
    }
}

fn exchange(api: Api, streaming: bool, reply: &Reply) -> Arrival {
    let (client, open) = send(api, streaming, reply);
    assert!(open.is_none());
    receive(client)
}

fn every_form() -> impl Iterator<Item = (Api, bool)> {
    Api::ALL.into_iter().flat_map(|api| [(api, true), (api, false)])
}

fn cut(point: Point, reply: Reply) -> Reply {
    Reply { delivery: Delivery::Cut(point), ..reply }
}

#[test]
fn a_whole_reply_says_the_same_in_every_framing() {
    use Framing::{Bytewise, Comments, Crlf};
    for (api, streaming) in every_form() {
        for framing in [&[][..], &[Comments], &[Crlf], &[Comments, Crlf, Bytewise]] {
            let reply = Reply { framing: framing.iter().copied().collect(), ..call() };
            let arrival = exchange(api, streaming, &reply);
            let text = arrival.text();
            assert_eq!(arrival.end, End::Finished);
            assert_eq!(api.read_reply(text.as_bytes()).unwrap(), [call_as_read()]);
            assert_eq!(arrival.head.contains("text/event-stream"), streaming);
            assert_eq!(text.starts_with(':'), streaming && framing.contains(&Comments));
            assert_eq!(text.ends_with("\r\n\r\n"), streaming && framing.contains(&Crlf));
            assert_eq!(arrival.chunks.len() == text.len(), framing.contains(&Bytewise));
        }
    }
}

#[test]
fn an_error_arrives_with_its_status_and_headers() {
    let headers = [("Retry-After", "2"), ("Content-Type", "text/html")];
    let headers = headers.map(|(name, value)| (name.into(), value.into())).into();
    let reply = Reply { headers, ..Reply::error(429, "wait") };
    for (api, streaming) in every_form() {
        let Arrival { head, chunks, end } = exchange(api, streaming, &reply);
        assert!(head.starts_with("HTTP/1.1 429") && head.contains("retry-after: 2\r\n"), "{head}");
        assert!(head.contains("text/html") && !head.contains("json"), "{head}");
        assert_eq!((chunks, end), (api.error(429, "wait").chunks, End::Finished));
    }
}

#[test]
fn a_reply_is_cut_at_its_byte() {
    for (api, streaming) in every_form() {
        let length = api.reply(&asking(streaming), &call()).chunks.concat().len();
        for byte in [0, 1, length / 2, length - 1, length, length + 1] {
            let arrival = exchange(api, streaming, &cut(Point::Byte(byte), call()));
            assert!(arrival.head.starts_with("HTTP/1.1 200"));
            assert_eq!((arrival.text().len(), arrival.end), (byte.min(length), End::Broken));
        }
    }
}

#[test]
fn a_reply_is_cut_between_its_events() {
    let text = || Reply::text("cmd");
    for (api, point, reply, last_event) in [
        (Api::ChatCompletions, Point::InLastPart, call(), "cmd"),
        (Api::ChatCompletions, Point::BeforeClosing, call(), "cmd"),
        (Api::Responses, Point::InLastPart, call(), "response.function_call_arguments.delta"),
        (Api::Responses, Point::InLastPart, text(), "response.output_text.delta"),
        (Api::Responses, Point::BeforeClosing, call(), "response.output_item.done"),
        (Api::Messages, Point::InLastPart, call(), "content_block_delta"),
        (Api::Messages, Point::InLastPart, Reply::default(), "message_start"),
        (Api::Messages, Point::BeforeClosing, text(), "content_block_stop"),
        (Api::Gemini, Point::InLastPart, text(), "cmd"),
        (Api::Gemini, Point::BeforeClosing, call(), "cmd"),
    ] {
        let reply = cut(point, reply);
        let (streamed, plain) = (exchange(api, true, &reply), exchange(api, false, &reply));
        let last = str::from_utf8(streamed.chunks.last().unwrap()).unwrap();
        assert!(last.contains(last_event) && last.ends_with("\n\n"), "{api:?} {point:?}: {last}");
        assert!(matches!(api.read_reply(&streamed.chunks.concat()), Err(WireError::Incomplete)));
        assert_eq!((streamed.end, plain.chunks.len(), plain.end), (End::Broken, 0, End::Broken));
    }
}

#[test]
fn a_stalled_reply_stays_open_until_its_stream_is_dropped() {
    for (api, streaming) in every_form() {
        for point in [Point::Byte(20), Point::InLastPart, Point::BeforeClosing] {
            let reply = Reply { delivery: Delivery::Stalled(point), ..call() };
            let (mut client, open) = send(api, streaming, &reply);
            let mut early = Vec::new();
            client.peek(&mut [0]).unwrap();
            client.set_read_timeout(Some(Duration::from_millis(20))).unwrap();
            assert_eq!(client.read_to_end(&mut early).unwrap_err().kind(), ErrorKind::WouldBlock);
            drop(open.unwrap());
            client.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
            assert_eq!(client.read(&mut [0]).unwrap(), 0);
            let as_if_cut = exchange(api, streaming, &cut(point, call()));
            assert_eq!(receive(&early[..]).text().len(), as_if_cut.text().len());
        }
    }
}
