//! Undoing what was done to a request's body on its way.

use std::io::{self, Read};

use flate2::bufread::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};

use super::{BODY_LIMIT, Request};

/// More are no accident, and each may expand to the limit.
const CODINGS_LIMIT: usize = 4;

/// Undoes each coding as far as it goes. A body that yields nothing is passed on as it came.
pub(super) fn decode(mut request: Request) -> Request {
    let listed = |header: &'static str| {
        let values = request.headers.iter().filter(move |(name, _)| name == header);
        values.flat_map(|(_, value)| value.split(',')).map(|name| name.trim().to_ascii_lowercase())
    };
    let mut codings: Vec<_> =
        listed("content-encoding").chain(listed("transfer-encoding")).collect();
    codings.retain(|name| {
        !request.body.is_empty() && !matches!(&name[..], "" | "identity" | "chunked")
    });
    if codings.len() > CODINGS_LIMIT {
        request.undecoded = Some(format!("it has more than {CODINGS_LIMIT} encodings"));
    }
    while let Some(coding) = codings.pop().filter(|_| request.undecoded.is_none()) {
        let mut plain = Vec::new();
        let outcome = expand(&coding, &request.body, &mut plain);
        if outcome.is_ok() || !plain.is_empty() {
            request.body = plain;
        }
        request.oversized |= request.body.len() > BODY_LIMIT;
        request.undecoded =
            outcome.err().map(|error| format!("its encoding `{coding}` cannot be undone: {error}"));
    }
    request.body.truncate(BODY_LIMIT);
    request
}

fn expand(coding: &str, body: &[u8], plain: &mut Vec<u8>) -> io::Result<usize> {
    let has_zlib_header = matches!(*body, [method, flags, ..]
        if method & 0x8f == 8 && u16::from_be_bytes([method, flags]).is_multiple_of(31));
    let decoder: Box<dyn Read> = match coding {
        "gzip" | "x-gzip" => Box::new(MultiGzDecoder::new(body)),
        "deflate" if has_zlib_header => Box::new(ZlibDecoder::new(body)),
        // Against the standard, but clients send it and servers take it.
        "deflate" => Box::new(DeflateDecoder::new(body)),
        "br" => Box::new(brotli_decompressor::Decompressor::new(body, 4096)),
        "zstd" => Box::new(zstd::Decoder::with_buffer(body)?),
        _ => return Err(io::Error::other("it is none of gzip, deflate, br and zstd")),
    };
    decoder.take(BODY_LIMIT as u64 + 1).read_to_end(plain)
}
