//! Reading a file without wading through its holes.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::{FileExt, MetadataExt};

use rustix::fs::{SeekFrom, seek};
use rustix::io::Errno;

/// This much of a hole is read, so that the bytes on its two sides do not join.
const HOLE_KEPT: u64 = 4096;

/// Reads up to the size that the file had when it was opened, so that a busy writer cannot keep the scan going.
pub struct SkipHoles<'a> {
    file: &'a File,
    at: u64,
    /// Where to look for the next hole.
    stretch_end: u64,
    size: u64,
}

impl<'a> SkipHoles<'a> {
    pub fn new(file: &'a File, metadata: &Metadata) -> Self {
        let size = metadata.len();
        // Space that was reserved and never written has blocks and is a hole all the same, so size alone decides.
        let worth_asking = size > 1 << 20 || metadata.blocks() * 512 < size;
        Self { file, at: 0, stretch_end: if worth_asking { 0 } else { size }, size }
    }

    fn next_stretch(&mut self) -> rustix::io::Result<()> {
        self.at = seek(self.file, SeekFrom::Data(self.at))?.min(self.size);
        self.stretch_end =
            seek(self.file, SeekFrom::Hole(self.at))?.saturating_add(HOLE_KEPT).min(self.size);
        Ok(())
    }
}

impl Read for SkipHoles<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.at == self.size {
            return Ok(0);
        }
        if self.at >= self.stretch_end {
            match self.next_stretch() {
                // Nothing but a hole is left.
                Err(Errno::NXIO) => return Ok(0),
                other => other?,
            }
        }
        let length = (self.stretch_end - self.at).min(buffer.len() as u64) as usize;
        let read = self.file.read_at(&mut buffer[..length], self.at)?;
        self.at += read as u64;
        Ok(read)
    }
}
