//! The formats of compressed streams: how each begins, and its decoder.

use std::io::{self, BufRead, ErrorKind, Read};

use flate2::bufread::{DeflateDecoder, GzDecoder, ZlibDecoder};
use lzma_rust2::{Action, LzipReader, LzmaReader, Status, XzStream};

/// A decoder keeps this much of its output at most, unless its stream asks for a larger dictionary.
pub const USUAL_DICTIONARY: u64 = 16 << 20;
/// The most that `zstd --long` asks for. Memory is only touched as the output fills it.
const ZSTD_WINDOW_LOG: u32 = 31;
const ZSTD_BLOCK_LIMIT: u32 = 128 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    Gzip,
    Zlib,
    Deflate,
    Deflate64,
    Zstd,
    Xz,
    Lzma,
    /// With the header that it has in a zip entry, and the size that it expands to.
    ZipLzma(u64),
    Lzip,
    Bzip2,
    Lz4,
    Snappy,
    Brotli,
}

impl Codec {
    pub fn of(head: &[u8]) -> Option<Self> {
        Some(match head {
            [0x1f, 0x8b, 8, 0..32, _, _, _, _, 0 | 2 | 4, 0..=20 | 255, ..] => Self::Gzip,
            [0x28, 0xb5, 0x2f, 0xfd, frame @ ..] if is_zstd_frame(frame) => Self::Zstd,
            [0xfd, b'7', b'z', b'X', b'Z', 0, 0, 0 | 1 | 4 | 10, ..] => Self::Xz,
            [0x5d, 0, 0, _, _, _, _, _, _, 0 | 0xff, 0 | 0xff, 0 | 0xff, 0 | 0xff, 0, ..]
                if head[3..5] != [0, 0] =>
            {
                Self::Lzma
            }
            [b'L', b'Z', b'I', b'P', 1, ..] => Self::Lzip,
            [b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', b'Y', b'&', b'S', b'Y', ..] => Self::Bzip2,
            [4, 0x22, 0x4d, 0x18, 0x40..0x80, 0x40 | 0x50 | 0x60 | 0x70, ..] => Self::Lz4,
            [0xff, 6, 0, 0, b's', b'N', b'a', b'P', b'p', b'Y', ..] => Self::Snappy,
            &[method, flags, _, ..]
                if method & 0x8f == 8
                    && flags & 0x20 == 0
                    && u16::from_be_bytes([method, flags]).is_multiple_of(31) =>
            {
                Self::Zlib
            }
            _ => return None,
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Zlib => "zlib",
            Self::Deflate | Self::Deflate64 => "deflate",
            Self::Zstd => "zstd",
            Self::Xz => "xz",
            Self::Lzma | Self::ZipLzma(_) => "LZMA",
            Self::Lzip => "lzip",
            Self::Bzip2 => "bzip2",
            Self::Lz4 => "LZ4",
            Self::Snappy => "Snappy",
            Self::Brotli => "Brotli",
        }
    }

    /// Whether its decoder may have read past the end of its stream.
    pub fn reads_ahead(self) -> bool {
        matches!(self, Self::Deflate64 | Self::Lzma | Self::ZipLzma(_) | Self::Lzip | Self::Brotli)
    }

    /// Whether the stream that begins with `head` may ask for more than the [`USUAL_DICTIONARY`].
    pub fn is_greedy(self, head: &[u8]) -> bool {
        match (self, head) {
            (Self::Zstd, [_, _, _, _, flags, window, ..]) => flags & 0x20 != 0 || *window > 14 << 3,
            // The filter that compresses has the id 0x21, and one byte that gives the size.
            (Self::Xz, _) => {
                !head.array_windows().take(48).any(|filter| matches!(filter, [0x21, 1, ..=24]))
            }
            (Self::Lzma, [_, _, _, _, high, ..]) => *high > 1,
            (Self::ZipLzma(_), [_, _, _, _, _, _, _, _, high, ..]) => *high > 1,
            (Self::Lzip, [_, _, _, _, _, size, ..]) => size & 0x1f > 24,
            _ => false,
        }
    }

    /// Decodes one stream.
    pub fn decoder<'a>(self, input: &'a mut dyn BufRead) -> io::Result<Box<dyn Read + 'a>> {
        // So that what was decoded before an error is not lost with it.
        let patient = |mut decoder: LzmaReader<_>| {
            decoder.set_defer_errors(true);
            Box::new(decoder)
        };
        Ok(match self {
            Self::Gzip => Box::new(GzDecoder::new(input)),
            Self::Zlib => Box::new(ZlibDecoder::new(input)),
            Self::Deflate => Box::new(DeflateDecoder::new(input)),
            Self::Deflate64 => Box::new(deflate64::Deflate64Decoder::with_buffer(input)),
            Self::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(input)?.single_frame();
                decoder.window_log_max(ZSTD_WINDOW_LOG)?;
                Box::new(decoder)
            }
            Self::Xz => Box::new(Xz { input, stream: Some(XzStream::new(false)) }),
            Self::Lzma => patient(LzmaReader::new_mem_limit(input, u32::MAX, None)?),
            Self::ZipLzma(size) => {
                let mut header = [0; 9];
                input.read_exact(&mut header)?;
                let [_, _, _, _, properties, dictionary @ ..] = header;
                let dictionary = u32::from_le_bytes(dictionary);
                patient(LzmaReader::new_with_props(input, size, properties, dictionary, None)?)
            }
            Self::Lzip => Box::new(LzipReader::new(input)),
            Self::Bzip2 => Box::new(bzip2::bufread::BzDecoder::new(input)),
            Self::Lz4 => Box::new(lz4_flex::frame::FrameDecoder::new(input)),
            Self::Snappy => Box::new(snap::read::FrameDecoder::new(input)),
            Self::Brotli => Box::new(brotli_decompressor::Decompressor::new(input, 512)),
        })
    }
}

/// Whether a sound frame header and block header follow the signature.
fn is_zstd_frame(frame: &[u8]) -> bool {
    let Some(&flags) = frame.first() else { return false };
    let is_one_segment = flags & 0x20 != 0;
    let dictionary = [0, 1, 2, 4][usize::from(flags & 3)];
    let size = [usize::from(is_one_segment), 2, 4, 8][usize::from(flags >> 6)];
    let block = frame.get(1 + usize::from(!is_one_segment) + dictionary + size..);
    let Some(&[low, middle, high, ..]) = block else { return false };
    let block = u32::from_le_bytes([low, middle, high, 0]);
    flags & 0x18 == 0 && block >> 1 & 3 != 3 && block >> 3 <= ZSTD_BLOCK_LIMIT
}

/// The crate's own reader yields nothing of a chunk that is cut short.
struct Xz<'a> {
    input: &'a mut dyn BufRead,
    /// Gone at its end.
    stream: Option<XzStream>,
}

impl Read for Xz<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(stream) = self.stream.as_mut().filter(|_| !buffer.is_empty()) {
            let step = stream.process(self.input.fill_buf()?, buffer, Action::Run)?;
            self.input.consume(step.bytes_consumed);
            if step.status == Status::StreamEnd {
                self.stream = None;
            } else if step.bytes_consumed + step.bytes_produced == 0 {
                return Err(ErrorKind::UnexpectedEof.into());
            }
            if step.bytes_produced > 0 {
                return Ok(step.bytes_produced);
            }
        }
        Ok(0)
    }
}
