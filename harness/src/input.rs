//! Files that a user names. Each is a regular file within a stated limit, or is refused at once.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16LE};
use toml_parser::lexer::TokenKind;

/// How many tables and lists of a TOML file may lie within each other.
pub const DEPTH_LIMIT: usize = 64;

/// Opens a regular file of at most `limit` bytes, which is a whole number of MiB.
pub fn open(path: &Path, limit: u64) -> io::Result<io::Take<File>> {
    open_and_measure(path, limit).map(|(file, _)| file)
}

fn open_and_measure(path: &Path, limit: u64) -> io::Result<(io::Take<File>, u64)> {
    // Otherwise a FIFO would block here, before it can be refused.
    let file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)?;
    let found = file.metadata()?;
    if !found.is_file() {
        let kind = if found.is_dir() { "a folder" } else { "a FIFO or a device" };
        let problem = format!("it is {kind}, not a regular file");
        return Err(io::Error::new(ErrorKind::InvalidInput, problem));
    }
    if found.len() > limit {
        let problem = format!("it is larger than the limit of {} MiB", limit >> 20);
        return Err(io::Error::new(ErrorKind::FileTooLarge, problem));
    }
    Ok((file.take(limit), found.len()))
}

pub fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (mut file, length) = open_and_measure(path, limit)?;
    let mut bytes = Vec::with_capacity(length as usize);
    file.read_to_end(&mut bytes).map(|_| bytes)
}

/// A text file, and how it was saved.
#[derive(Default)]
pub struct Text {
    /// Without a BOM, and with its line endings as they are.
    pub text: String,
    pub saved: Vec<u8>,
}

impl Text {
    /// Reads UTF-8, or UTF-16 that begins with a BOM.
    pub fn read(path: &Path, limit: u64) -> io::Result<Self> {
        let saved = read(path, limit)?;
        let (text, encoding, is_damaged) = UTF_8.decode(&saved);
        // NUL is valid in both, and is what UTF-16 without a BOM and UTF-32 are full of.
        let Some(at) = text.find(|c| c == '\0' || is_damaged && c == '\u{fffd}') else {
            return Ok(Self { text: text.into_owned(), saved });
        };
        let (line, encoding) = (line_at(&text, at), encoding.name());
        let problem = format!("line {line} is not {encoding} text; save the file as UTF-8");
        Err(io::Error::new(ErrorKind::InvalidData, problem))
    }

    /// `text` in this file's encoding, with a BOM if the file has one.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        let (encoding, bom) = Encoding::for_bom(&self.saved).unwrap_or((UTF_8, 0));
        let mut bytes = self.saved[..bom].to_vec();
        if encoding == UTF_8 {
            bytes.extend(text.bytes());
        } else {
            let order = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
            bytes.extend(text.encode_utf16().flat_map(order));
        }
        bytes
    }
}

/// The line on which TOML passes [`DEPTH_LIMIT`]. The parser limits brackets and dotted keys each
/// by itself, and the two together can overflow the stack.
pub fn line_too_deep(toml: &str) -> Option<usize> {
    use TokenKind::*;
    let (mut depth, mut opened_at) = (0, Vec::new());
    let deep = toml_parser::Source::new(toml).lex().find(|token| {
        depth = match token.kind() {
            Dot => depth + 1,
            LeftSquareBracket | LeftCurlyBracket => {
                opened_at.push(depth);
                depth + 1
            }
            RightSquareBracket | RightCurlyBracket => opened_at.pop().unwrap_or(0),
            Comma | Newline => opened_at.last().map_or(0, |outer| outer + 1),
            _ => depth,
        };
        depth > DEPTH_LIMIT
    });
    deep.map(|token| line_at(toml, token.span().start()))
}

/// The line, from 1, on which the byte at `offset` stands.
pub fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count()
}

/// A user's text with its middle left out, if it has more than `limit` bytes.
pub fn shortened(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let head = text.floor_char_boundary(limit / 2);
    let tail = text.ceil_char_boundary(text.len() - limit / 2);
    format!("{}...{}", &text[..head], &text[tail..])
}
