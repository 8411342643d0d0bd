//! The content of one file, and whatever is compressed inside it.

use std::cell::{Cell, RefCell};
use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use super::scanner::{Hit, Scanner, StreamScan};

/// How many layers of compression are opened.
const DEPTH_LIMIT: usize = 3;
/// A zstd frame may ask for a window of two to this power bytes.
const ZSTD_WINDOW_LOG: u32 = 24;

/// What one file holds.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// Each with the layers around it, outermost first.
    pub hits: Vec<(Option<String>, Hit)>,
    /// The first reason why some of it could not be read.
    pub unread: Option<String>,
}

/// The search of one file.
pub struct Content<'a> {
    scanner: &'a Scanner,
    /// How many more bytes may come out of decompression.
    allowance: Cell<u64>,
    findings: RefCell<Findings>,
}

impl<'a> Content<'a> {
    pub fn new(scanner: &'a Scanner, allowance: u64) -> Self {
        Self { scanner, allowance: allowance.into(), findings: RefCell::default() }
    }

    /// The findings, and what is left of the allowance.
    pub fn finish(self) -> (Findings, u64) {
        (self.findings.into_inner(), self.allowance.get())
    }

    /// Searches the bytes as they are and, if they are compressed, what they expand to.
    pub fn search(&self, source: &mut dyn Read, layers: &[&str]) {
        let mut stream = self.scanner.stream();
        self.note(layers, self.expand(Tee { source, stream: &mut stream }, layers));
        self.note(layers, stream.feed_from(source));
        let inside = (!layers.is_empty()).then(|| layers.join(", "));
        self.findings
            .borrow_mut()
            .hits
            .extend(stream.finish().into_iter().map(|hit| (inside.clone(), hit)));
    }

    /// Searches a loose git object, whose id is `id`.
    pub fn search_loose_object(&self, source: impl Read, id: &str) {
        let layer = format!("git object {id}");
        let mut object = BufReader::new(self.metered(flate2::read::ZlibDecoder::new(source)));
        // The type and size come first, and would hide that a blob is itself compressed.
        self.note(&[&layer], object.skip_until(0).map(drop));
        self.search(&mut object, &[&layer]);
    }

    /// Records why reading stopped. Data that merely ends early is still being written, and was read as far as it goes.
    pub fn note(&self, layers: &[&str], outcome: io::Result<()>) {
        if let Err(error) = outcome
            && error.kind() != ErrorKind::UnexpectedEof
        {
            let reason = if layers.is_empty() {
                error.to_string()
            } else {
                format!("{}: {error}", layers.join(", "))
            };
            self.findings.borrow_mut().unread.get_or_insert(reason);
        }
    }

    /// Charges what `source` yields to the allowance.
    pub fn metered<R: Read>(&self, source: R) -> Metered<'_, R> {
        Metered { source, content: self }
    }

    pub fn charge(&self, bytes: usize) -> io::Result<()> {
        let left = self.allowance.get().checked_sub(bytes as u64);
        self.allowance.set(left.unwrap_or(0));
        left.map(drop)
            .ok_or_else(|| io::Error::other("it expands past the limit on decompressed bytes"))
    }

    /// Reads only the first bytes of `source`, unless they say that it is compressed.
    fn expand(&self, mut source: Tee, layers: &[&str]) -> io::Result<()> {
        let mut magic = [0; 4];
        source.read_exact(&mut magic)?;
        match magic {
            [0x1f, 0x8b, 8, _] => {
                self.open("gzip", flate2::read::MultiGzDecoder::new(magic.chain(source)), layers)
            }
            // A frame of data, or a skippable one such as parallel compressors put first.
            [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
                let mut decoder = zstd::Decoder::new(magic.chain(source))?;
                decoder.window_log_max(ZSTD_WINDOW_LOG)?;
                self.open("zstd", decoder, layers);
            }
            _ => {}
        }
        Ok(())
    }

    fn open(&self, format: &str, decoder: impl Read, outer: &[&str]) {
        let layers = [outer, &[format]].concat();
        if layers.len() > DEPTH_LIMIT {
            return self.note(
                &layers,
                Err(io::Error::other(format!("more than {DEPTH_LIMIT} layers of compression"))),
            );
        }
        self.search(&mut self.metered(decoder), &layers);
    }
}

pub struct Metered<'a, R> {
    source: R,
    content: &'a Content<'a>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer)?;
        self.content.charge(length).map(|()| length)
    }
}

/// Searches whatever is read through it.
struct Tee<'a> {
    source: &'a mut dyn Read,
    stream: &'a mut StreamScan,
}

impl Read for Tee<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer)?;
        self.stream.feed(&buffer[..length]);
        Ok(length)
    }
}
