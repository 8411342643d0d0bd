//! A stretch of a file or of memory, which can be read anywhere.

use std::fs::{File, Metadata};
use std::io::{self, BufRead, Read};
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt};

use rustix::fs::{SeekFrom, seek};
use rustix::io::Errno;

/// This much of a hole is read, as a text in UTF-16 may end in it.
const HOLE_KEPT: u64 = 4096;
const READ_AHEAD: usize = 16 << 10;
/// A decoder that meets damage drops what it made of the same helping, so each is small.
const HELPING: usize = 512;

#[derive(Clone, Copy)]
enum Store<'a> {
    File { file: &'a File, may_have_holes: bool },
    Memory(&'a [u8]),
}

#[derive(Clone, Copy)]
pub struct Span<'a> {
    store: Store<'a>,
    start: u64,
    pub len: u64,
    /// The data goes on, but no more of it could be held.
    pub is_cut: bool,
}

impl<'a> Span<'a> {
    pub fn of(bytes: &'a [u8]) -> Self {
        Self { store: Store::Memory(bytes), start: 0, len: bytes.len() as u64, is_cut: false }
    }

    pub fn of_first(bytes: &'a [u8]) -> Self {
        Self { is_cut: true, ..Self::of(bytes) }
    }

    /// Up to the size that the file has now, so that a busy writer cannot keep the scan going.
    pub fn of_file(file: &'a File, metadata: &Metadata) -> Self {
        let len = metadata.len();
        // Space that was reserved and never written has blocks and is a hole all the same, so size alone decides.
        let may_have_holes = len > 1 << 20 || metadata.blocks() * 512 < len;
        Self { store: Store::File { file, may_have_holes }, start: 0, len, is_cut: false }
    }

    pub fn after(self, offset: u64) -> Self {
        let offset = offset.min(self.len);
        Self { start: self.start + offset, len: self.len - offset, ..self }
    }

    pub fn first(self, len: u64) -> Self {
        Self { len: len.min(self.len), is_cut: self.is_cut && len > self.len, ..self }
    }

    /// Up to `len` bytes from `offset` on. Those of a file are read into `buffer`.
    pub fn read<'b>(self, offset: u64, len: usize, buffer: &'b mut Vec<u8>) -> io::Result<&'b [u8]>
    where
        'a: 'b,
    {
        let Self { start, len, .. } = self.after(offset).first(len as u64);
        let (len, mut filled) = (len as usize, 0);
        let file = match self.store {
            Store::Memory(bytes) => return Ok(&bytes[start as usize..][..len]),
            Store::File { file, .. } => file,
        };
        if buffer.len() < len {
            *buffer = vec![0; len];
        }
        while filled < len {
            match file.read_at(&mut buffer[filled..len], start + filled as u64)? {
                0 => break,
                read => filled += read,
            }
        }
        Ok(&buffer[..filled])
    }

    /// The next part that is no hole. It is empty if there is none.
    pub fn data_from(self, offset: u64) -> io::Result<Range<u64>> {
        let Store::File { file, may_have_holes: true } = self.store else {
            return Ok(offset..self.len);
        };
        let data = seek(file, SeekFrom::Data(self.start + offset));
        match data.and_then(|data| Ok(data..seek(file, SeekFrom::Hole(data))?)) {
            Ok(data) => {
                Ok(data.start - self.start..self.len.min(data.end - self.start + HOLE_KEPT))
            }
            Err(Errno::NXIO) => Ok(self.len..self.len),
            Err(error) => Err(error.into()),
        }
    }

    pub fn reader(self) -> Reader<'a> {
        Reader { span: self, at: 0, buffer: Vec::new(), buffered: 0..0, ran_out: false }
    }
}

pub struct Reader<'a> {
    span: Span<'a>,
    pub at: u64,
    buffer: Vec<u8>,
    buffered: Range<u64>,
    /// Something was asked for at the end. Decoders have no common way to say that this is why they failed.
    pub ran_out: bool,
}

impl BufRead for Reader<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        let helping = if let Store::Memory(_) = self.span.store {
            self.span.read(self.at, HELPING, &mut self.buffer)?
        } else {
            if !self.buffered.contains(&self.at) {
                let read = self.span.read(self.at, READ_AHEAD, &mut self.buffer)?.len();
                self.buffered = self.at..self.at + read as u64;
            }
            let left = (self.buffered.end - self.at) as usize;
            &self.buffer[(self.at - self.buffered.start) as usize..][..left.min(HELPING)]
        };
        self.ran_out |= helping.is_empty();
        Ok(helping)
    }

    fn consume(&mut self, amount: usize) {
        self.at += amount as u64;
    }
}

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(buffer)?;
        self.consume(length);
        Ok(length)
    }
}
