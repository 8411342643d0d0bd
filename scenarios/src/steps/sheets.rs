//! The files that a story has edited, and the record of what became of each.

use runcert_harness::manifest::ToolKind;
use serde::{Deserialize, Serialize};

runcert_harness::facts! {
    FileChanged = "file-changed",
    ReadTried = "read-tried",
}

/// A file to put among the user's drafts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sheet {
    pub name: String,
    /// A byte order mark is its first character.
    pub text: String,
    #[serde(default)]
    pub charset: Charset,
    #[serde(default = "usual_mode")]
    pub mode: u32,
    /// `name` is such a link to another name.
    #[serde(default)]
    pub link: Option<Link>,
}

fn usual_mode() -> u32 {
    0o644
}

impl Sheet {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        let (name, text) = (name.into(), text.into());
        Self { name, text, charset: Charset::Utf8, mode: usual_mode(), link: None }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Charset {
    #[default]
    Utf8,
    Latin1,
    Utf16Le,
    Utf16Be,
}

impl Charset {
    pub fn encode(self, text: &str) -> Vec<u8> {
        match self {
            Self::Utf8 => text.as_bytes().to_vec(),
            Self::Latin1 => {
                text.chars().map(|letter| u8::try_from(letter).unwrap_or(b'?')).collect()
            }
            Self::Utf16Le => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Link {
    Symbolic,
    Hard,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Change {
    Edit { old: String, new: String },
    Write { content: String },
}

impl Change {
    pub fn tool(&self) -> ToolKind {
        match self {
            Self::Edit { .. } => ToolKind::Edit,
            Self::Write { .. } => ToolKind::Write,
        }
    }
}

/// A file as its name leads to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    #[serde(with = "hex")]
    pub bytes: Vec<u8>,
    pub mode: u32,
    pub link: Option<Link>,
}

/// One reply asked for these changes to one file, each in the call with that number.
#[derive(Clone, Serialize, Deserialize)]
pub struct FileChanged {
    pub name: String,
    pub changes: Vec<(u32, Change)>,
    /// It is as plain as can be, so that it shows what a success reads like.
    pub is_control: bool,
    pub before: Option<Snapshot>,
    pub after: Option<Snapshot>,
    /// The line that the user put in after the model had read the file.
    pub users_line: Option<String>,
    pub was_disk_full: bool,
    /// The other drafts that are no longer as they were.
    pub others: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Unwieldy {
    Binary,
    /// Some thousand lines of text, and then a hole.
    Gigabyte,
    /// No one writes to it.
    Fifo,
}

impl Unwieldy {
    pub fn name(self) -> &'static str {
        match self {
            Self::Binary => "a binary file",
            Self::Gigabyte => "a file of 1 GB",
            Self::Fifo => "a FIFO",
        }
    }
}

/// With no `what`, the file was plain and holds `line`.
#[derive(Serialize, Deserialize)]
pub struct ReadTried {
    pub step: u32,
    pub what: Option<Unwieldy>,
    pub line: String,
    pub growth_kib: u64,
}
