//! Finding secrets and paths in bytes, streams and folders, in the spellings and containers that programs put them in by accident.
//!
//! `docs/leak-scan.md` states what is found and the limits.

mod container;
mod content;
mod fragments;
mod needle;
mod scanner;
mod search;
mod sieve;
mod span;
mod survey;
#[cfg(test)]
mod tests;
mod tree;
mod vectors;
mod walk;

pub use content::Findings;
pub use needle::{Encoding, Needle};
pub use scanner::{Scanner, StreamScan};
pub use search::Hit;
pub use tree::{FileHit, TreeReport, TreeScan, Unread};
