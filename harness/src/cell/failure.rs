//! Errors that say what was being done.

use std::{fmt, io};

/// For `map_err`, where a system call fails while a cell is made.
pub(super) fn doing<E: Into<io::Error>>(what: impl fmt::Display) -> impl FnOnce(E) -> io::Error {
    move |error| io::Error::other(format!("cannot {what}: {}", error.into()))
}
