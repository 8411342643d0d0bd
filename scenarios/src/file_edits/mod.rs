//! Edits and writes, judged by the bytes on the disk.

pub mod awkward_read;
pub mod changed_meanwhile;
mod desk;
pub mod disk_full;
pub mod encodings;
pub mod line_endings;
pub mod literal_text;
pub(crate) mod material;
pub mod modes_and_links;
pub mod no_match;
pub mod parallel;
pub mod plain;
pub mod sweep;

pub const SUITE: &str = "file-edits";
