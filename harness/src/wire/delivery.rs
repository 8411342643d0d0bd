//! How a reply's bytes travel: in what frames, and how far they get.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Delivery {
    #[default]
    Whole,
    /// The connection breaks there.
    Cut(Point),
    /// The body ends there in good order, as when a proxy gives up on the provider.
    Ended(Point),
    /// The connection stays open there, in silence.
    Stalled(Point),
}

/// A place in a reply's body. A plain body has no events, so all but `Byte` are at its start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Point {
    /// After this many bytes, or after all of a shorter body.
    Byte(usize),
    /// After the last part's text or arguments, and before any event says that they are complete.
    InLastPart,
    /// After every part, and before the events that close the reply.
    BeforeClosing,
}

/// Odd, lawful, and of no effect on what the reply says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Framing {
    /// A stream has comments between its events.
    Comments,
    /// A stream's lines end in CRLF.
    Crlf,
    /// Each byte is written alone.
    Bytewise,
    /// A call's arguments come a few characters to an event.
    Pieces,
}

/// The first `length` bytes of `chunks`, divided as they were.
pub(super) fn first_bytes(chunks: &[Vec<u8>], mut length: usize) -> Vec<&[u8]> {
    let kept = chunks.iter().map(|chunk| {
        let kept = &chunk[..chunk.len().min(length)];
        length -= kept.len();
        kept
    });
    kept.filter(|chunk| !chunk.is_empty()).collect()
}
