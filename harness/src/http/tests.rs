use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Instant;

use serde_json::json;

use super::*;

/// A server that hands every exchange to the test.
fn server() -> (SocketAddr, mpsc::Receiver<(Request, Responder)>) {
    let (sender, exchanges) = mpsc::channel();
    (
        serve(move |request, responder| sender.send((request, responder)).unwrap()).unwrap(),
        exchanges,
    )
}

fn post(address: SocketAddr, header: &str, body: &[u8]) -> TcpStream {
    let mut client = TcpStream::connect(address).unwrap();
    let length = body.len();
    write!(client, "POST /v1/x?a=b HTTP/1.1\r\nConnection: close\r\nContent-Length: {length}\r\n{header}\r\n\r\n").unwrap();
    client.write_all(body).unwrap();
    client
}

fn rest(mut client: TcpStream) -> String {
    let mut text = String::new();
    client.read_to_string(&mut text).unwrap();
    text
}

#[test]
fn a_held_answer_holds_up_no_other() {
    let (address, exchanges) = server();
    let first = post(address, "X-Key: One", b"first");
    let (request, held) = exchanges.recv().unwrap();
    assert_eq!(
        (&*request.method, &*request.target, request.path()),
        ("POST", "/v1/x?a=b", "/v1/x")
    );
    assert_eq!((request.header("x-key"), &*request.body), (Some("One"), &b"first"[..]));
    assert_eq!(request.peer, first.local_addr().unwrap());

    let second = post(address, "X-Key: Two", b"");
    exchanges.recv().unwrap().1.send(Response::json(404, &json!("second")));
    assert!(rest(second).starts_with("HTTP/1.1 404"));
    held.send(Response::json(200, &json!("late")));
    assert!(rest(first).ends_with("\"late\"\r\n0\r\n\r\n"));
}

#[test]
fn content_encodings_are_undone_up_to_the_limit() {
    let (address, exchanges) = server();
    let mut gzip = Vec::new();
    flate2::read::GzEncoder::new(&b"plain"[..], flate2::Compression::fast())
        .read_to_end(&mut gzip)
        .unwrap();
    let huge = vec![b'x'; BODY_LIMIT + 1];
    for (encoding, body, expected, oversized) in [
        ("gzip", gzip, &b"plain"[..], false),
        ("zstd", zstd::encode_all(&b"plain"[..], 1).unwrap(), b"plain", false),
        ("gzip", b"not gzip at all".to_vec(), b"not gzip at all", false),
        ("zstd", zstd::encode_all(&huge[..], 1).unwrap(), &huge[1..], true),
        ("identity", huge.clone(), &huge[1..], true),
        ("identity", huge[1..].to_vec(), &huge[1..], false),
    ] {
        let _client = post(address, &format!("Content-Encoding: {encoding}"), &body);
        let (request, _) = exchanges.recv().unwrap();
        assert!(
            request.body == expected && request.oversized == oversized,
            "{encoding}, {} bytes",
            body.len()
        );
    }
}

#[test]
fn each_encoding_is_undone_or_named() {
    use flate2::read::{DeflateEncoder, GzEncoder, ZlibEncoder};
    let all = |encoder: &mut dyn Read| {
        let mut bytes = Vec::new();
        encoder.read_to_end(&mut bytes).map(|_| bytes).unwrap()
    };
    let (plain, level) = (&b"plain"[..], flate2::Compression::fast());
    let zlib = all(&mut ZlibEncoder::new(plain, level));
    let twice = all(&mut GzEncoder::new(&zlib[..], level));
    let (address, exchanges) = server();
    for (encoding, body, problem) in [
        ("Deflate", zlib.clone(), None),
        ("deflate", all(&mut DeflateEncoder::new(plain, level)), None),
        ("br", b"\x0b\x02\x80plain\x03".to_vec(), None),
        ("deflate, x-gzip", twice.clone(), None),
        ("deflate\r\nContent-Encoding: gzip", twice, None),
        ("deflate", zlib[..zlib.len() - 2].to_vec(), Some("`deflate` cannot be undone")),
        ("compress", plain.to_vec(), Some("`compress` cannot be undone")),
        ("br,br,br,br,br", plain.to_vec(), Some("more than 4 encodings")),
    ] {
        let _client = post(address, &format!("Content-Encoding: {encoding}"), &body);
        let (Request { body, undecoded, .. }, _) = exchanges.recv().unwrap();
        assert_eq!((&body[..], undecoded.is_some()), (plain, problem.is_some()), "{encoding}");
        assert!(undecoded.unwrap_or_default().contains(problem.unwrap_or_default()), "{encoding}");
    }
}

#[test]
fn dropping_breaks_the_connection_after_what_was_written() {
    let (address, exchanges) = server();
    let client = post(address, "A: b", b"");
    drop(exchanges.recv().unwrap());
    assert_eq!(rest(client), "");

    let client = post(address, "A: b", b"");
    exchanges.recv().unwrap().1.begin(200, "text/event-stream").write(b"half");
    assert!(rest(client).ends_with("4\r\nhalf\r\n"));
}

#[test]
fn a_vanished_client_holds_up_no_writer() {
    let (address, exchanges) = server();
    let client = post(address, "A: b", b"");
    let mut stream = exchanges.recv().unwrap().1.begin(200, "text/plain");
    drop(client);
    let start = Instant::now();
    (0..10).for_each(|_| stream.write(b"unheard"));
    assert!(start.elapsed() < FLUSH_PATIENCE);
}
