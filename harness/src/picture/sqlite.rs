//! What a SQLite database holds once its write-ahead log is applied. One transaction is dozens of
//! writes, between which a recovery finds the same.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub(super) const SIGNATURE: &[u8] = b"SQLite format 3\0";
const LOG_HEADER: usize = 32;
const FRAME_HEADER: usize = 24;

pub(super) fn log_of(database: &Path) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push("-wal");
    name.into()
}

/// For a log, or the index of one, which SQLite makes anew after a crash.
pub(super) fn database_of(path: &Path) -> Option<PathBuf> {
    let name = path.as_os_str().as_bytes();
    let database = name.strip_suffix(b"-wal").or(name.strip_suffix(b"-shm"))?;
    Some(std::ffi::OsStr::from_bytes(database).into())
}

/// Checksums are not read. A frame that would fail its own gives other bytes, which costs one
/// recovery more.
pub(super) fn committed(mut database: Vec<u8>, log: &[u8]) -> Vec<u8> {
    let number = |bytes: &[u8], at: usize| {
        bytes[at..at + 4].iter().fold(0, |sum, byte| sum << 8 | usize::from(*byte))
    };
    let Some((header, frames)) = log.split_at_checked(LOG_HEADER) else { return database };
    let (size, most) = (number(header, 8), database.len() + log.len());
    let frames = frames.chunks_exact(FRAME_HEADER + size);
    // The frames of an earlier round have other salts.
    let frames = Vec::from_iter(frames.take_while(|frame| frame[8..16] == header[16..24]));
    // Only the frame that commits gives the database's size.
    let Some(last) = frames.iter().rposition(|frame| number(frame, 4) > 0) else { return database };
    database.resize((number(frames[last], 4) * size).min(most), 0);
    for frame in &frames[..=last] {
        let start = number(frame, 0).saturating_sub(1) * size;
        if let Some(page) = database.get_mut(start..start + size) {
            page.copy_from_slice(&frame[FRAME_HEADER..]);
        }
    }
    database
}
