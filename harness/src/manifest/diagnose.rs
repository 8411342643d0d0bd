//! Turns a manifest mistake into file, line, key and a suggestion.

use std::io;

use serde_path_to_error::Segment;
use toml::de::{DeTable, DeValue};

use super::{Manifest, suggest};
use crate::input::{DEPTH_LIMIT, line_at, line_too_deep, shortened};

/// A key or a problem quotes the file, and is cut to this many bytes.
const SHOWN: usize = 240;

#[derive(Debug, thiserror::Error)]
pub enum ManifestError {
    #[error("unknown runner `{name}`; give a manifest file, or one of: {choices}")]
    UnknownRunner { name: String, choices: String },
    #[error("cannot read the manifest {file}: {source}")]
    Unreadable { file: String, source: io::Error },
    #[error("{file}:{line}: {key}: {problem}\n  help: {help}")]
    Mistake { file: String, line: usize, key: String, problem: String, help: String },
}

/// A parsed manifest that still knows where each key stands.
pub(super) struct Document<'a> {
    file: &'a str,
    text: &'a str,
    pub(super) table: DeTable<'a>,
}

impl<'a> Document<'a> {
    pub(super) fn parse(file: &'a str, text: &'a str) -> Result<Self, ManifestError> {
        if let Some(line) = line_too_deep(text) {
            let (unread, (problem, help)) =
                (Self { file, text, table: DeTable::new() }, too_deep());
            return Err(unread.mistake_on(
                line,
                &key_in(text.lines().nth(line - 1).unwrap_or_default()),
                problem,
                help,
            ));
        }
        let (table, errors) = DeTable::parse_recoverable(text);
        let document = Self { file, text, table: table.into_inner() };
        let start = |error: &toml::de::Error| error.span().map_or(0, |span| span.start);
        let Some(error) = errors.iter().min_by_key(|error| start(error)) else {
            return Ok(document);
        };
        let line = line_at(text, start(error));
        let written = text.lines().nth(line - 1).unwrap_or_default();
        let is_odd_space = |c: char| c.is_whitespace() && c != ' ' && c != '\t';
        let help = match error.message() {
            _ if written.contains(is_odd_space) => {
                "this line has a no-break space or a lone CR; use plain spaces, and LF or CRLF"
            }
            problem if problem.contains("duplicate") => "keep only one of the two",
            problem if problem.contains("escape") => {
                "put text that has a backslash, such as a regex, in 'single quotes'"
            }
            _ => "write `key = value`, with text in \"straight quotes\" and every bracket closed",
        };
        Err(document.mistake_on(line, &key_in(written), error.message(), help))
    }

    /// `key` names tables and, by their index, items of lists. Where the file has only the start
    /// of it, the rest is inherited or missing, and the line is that of the start.
    pub(super) fn mistake(
        &self,
        key: &[impl AsRef<str>],
        problem: impl Into<String>,
        help: impl Into<String>,
    ) -> ManifestError {
        let (mut value, mut offset, mut shown) = (None::<&DeValue>, None, String::new());
        let mut table = Some(&self.table);
        for part in key.iter().map(AsRef::as_ref) {
            let item = value.and_then(DeValue::as_array).zip(part.parse::<usize>().ok());
            let found = match item {
                Some((items, index)) => {
                    shown += &format!("[{index}]");
                    items.get(index).map(|item| (item.span(), item))
                }
                None => {
                    shown += &format!(".{}", as_toml_key(part));
                    let entry = table.and_then(|table| table.get_key_value(part));
                    entry.map(|(name, value)| (name.span(), value))
                }
            };
            offset = found.as_ref().map(|(span, _)| span.start).or(offset);
            value = found.map(|(_, value)| value.get_ref());
            table = value.and_then(DeValue::as_table);
        }
        // What the file does not mention at all went wrong through what it dropped.
        let dropping = || Some(self.table.get_key_value("without")?.0.span().start);
        let line = line_at(self.text, offset.or_else(dropping).unwrap_or(0));
        self.mistake_on(line, shown.strip_prefix('.').unwrap_or("(top level)"), problem, help)
    }

    /// Restates an error from deserializing, whose message quotes names in backticks.
    pub(super) fn explain(
        &self,
        error: &serde_path_to_error::Error<toml::de::Error>,
    ) -> ManifestError {
        let key: Vec<String> = error.path().iter().map(segment_name).collect();
        let message = error.inner().message();
        let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
        let (problem, help) = match (message.rsplit_once(", expected "), quoted.as_slice()) {
            (Some((problem, _)), [wrong, choices @ ..]) if message.starts_with("unknown") => {
                let strayed = message.starts_with("unknown field") && is_top_level(wrong);
                let help = "move it to the top of the file, above the first [table]";
                (problem, if strayed { help.to_owned() } else { suggest(wrong, choices) })
            }
            (Some((problem, expected)), _) => {
                (problem, format!("write {}", in_toml_terms(expected)))
            }
            (None, [name]) if message.starts_with("missing") => (message, format!("add `{name}`")),
            _ if key.len() == 2 && key[0] == "files" => {
                ("a file has exactly one content", "give it `text`, `json` or `toml`".to_owned())
            }
            _ => match message.split_once(": ") {
                Some((problem, help)) => (problem, help.to_owned()),
                None => (message, "see docs/manifest.md for what this key takes".to_owned()),
            },
        };
        self.mistake(&key, problem, help)
    }

    fn mistake_on(
        &self,
        line: usize,
        key: &str,
        problem: impl Into<String>,
        help: impl Into<String>,
    ) -> ManifestError {
        let (key, problem) = (shortened(key, SHOWN), shortened(&problem.into(), SHOWN));
        let help = shortened(&help.into(), 4 * SHOWN);
        ManifestError::Mistake { file: self.file.to_owned(), line, key, problem, help }
    }
}

/// The problem, and the help.
pub(super) fn too_deep() -> (String, &'static str) {
    let problem = format!("it is nested deeper than the limit of {DEPTH_LIMIT} levels");
    (problem, "use fewer tables and lists within each other")
}

fn key_in(line: &str) -> String {
    line.split('=').next().unwrap_or_default().trim().chars().take(60).collect()
}

fn segment_name(segment: &Segment) -> String {
    match segment {
        Segment::Seq { index } => index.to_string(),
        named => named.to_string(),
    }
}

fn as_toml_key(name: &str) -> String {
    let is_bare = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    if is_bare && !name.is_empty() { name.to_owned() } else { format!("{name:?}") }
}

fn is_top_level(key: &str) -> bool {
    schemars::schema_for!(Manifest).as_value()["properties"].get(key).is_some()
}

fn in_toml_terms(expected: &str) -> &str {
    match expected {
        "a sequence" => "a list, such as [\"a\", \"b\"]",
        "a string" => "text in quotes",
        "a boolean" => "true or false, without quotes",
        "u32" | "u64" => "a whole number, without quotes",
        "a map" => "a table",
        "struct Written" => {
            "an extractor, such as { pointer = \"/id\" } or { regex = 'id (\\d+)' }"
        }
        _ if expected.starts_with("struct ") => "a table, such as { key = \"value\" }",
        _ => expected,
    }
}
