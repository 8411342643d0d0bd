//! The members of a tar archive.

use std::io::{self, Read, Seek, SeekFrom};

use crate::content::{Content, Layers};
use crate::span::{Reader, Span};

pub fn begins(head: &[u8]) -> bool {
    head.get(257..262) == Some(b"ustar")
}

/// Nothing in it is compressed, so what follows a damaged header is searched like any other bytes.
pub fn open(content: &Content, span: Span, outer: Layers) -> u64 {
    let (mut archive, mut done) = (tar::Archive::new(Seeking(span.reader())), 0);
    let entries = archive.entries_with_seek().map(|entries| entries.raw(true));
    for entry in entries.into_iter().flatten().map_while(Result::ok) {
        let (start, size) = (entry.raw_file_position(), entry.size());
        let label = format!("tar member {}", String::from_utf8_lossy(&entry.path_bytes()));
        let member = span.after(start).first(size);
        done = start + super::search_member(content, member, &[outer, &[&label]].concat());
    }
    done
}

struct Seeking<'a>(Reader<'a>);

impl Read for Seeking<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl Seek for Seeking<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let SeekFrom::Current(distance) = to else { return Err(io::ErrorKind::Unsupported.into()) };
        self.0.at = self.0.at.saturating_add_signed(distance);
        Ok(self.0.at)
    }
}
