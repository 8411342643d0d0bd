//! Finding secrets and paths in bytes, streams and folders, in the encodings that programs put them in by accident.
//!
//! `docs/leak-scan.md` states what is found and the limits.

mod content;
mod needle;
mod pack;
mod scanner;
mod sieve;
mod sparse;
#[cfg(test)]
mod tests;
mod tree;

pub use content::Findings;
pub use needle::{Encoding, Needle};
pub use scanner::{Hit, Scanner, StreamScan};
pub use tree::{FileHit, TreeReport, TreeScan, Unread};
