//! Turns a manifest mistake into file, line, key and a suggestion.

use std::io;

use toml::de::{DeTable, DeValue};

#[derive(Debug, thiserror::Error)]
pub enum ManifestError {
    #[error("unknown runner `{name}`; give a manifest file, or one of: {choices}")]
    UnknownRunner { name: String, choices: String },
    #[error("cannot read the manifest {file}: {source}")]
    Unreadable { file: String, source: io::Error },
    #[error("{file} is larger than 1 MiB, the limit for a manifest")]
    TooLarge { file: String },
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
        let (table, errors) = DeTable::parse_recoverable(text);
        let document = Self { file, text, table: table.into_inner() };
        let Some(error) = errors.first() else { return Ok(document) };
        let offset = error.span().map_or(0, |span| span.start);
        let line = text.lines().nth(document.line_at(offset) - 1).unwrap_or_default();
        let key = line.split('=').next().unwrap_or_default().trim();
        let help = "this line is not valid TOML; quote text, and put a regex in 'single quotes'";
        Err(document.mistake_at(offset, &[key], error.message(), help))
    }

    pub(super) fn mistake(
        &self,
        key: &[&str],
        problem: impl Into<String>,
        help: impl Into<String>,
    ) -> ManifestError {
        let (mut table, mut offset) = (Some(&self.table), 0);
        for part in key {
            let Some((name, value)) = table.and_then(|table| table.get_key_value(*part)) else {
                break;
            };
            (table, offset) = (value.get_ref().as_table(), name.span().start);
        }
        self.mistake_at(offset, key, problem, help)
    }

    /// Restates an error from deserializing, whose message quotes names in backticks.
    pub(super) fn explain(&self, error: &toml::de::Error) -> ManifestError {
        let span = error.span().unwrap_or_default();
        let key = key_at(&self.table, &span).unwrap_or_default();
        let message = error.message();
        let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
        let (problem, help) = match (message.split_once(", expected "), quoted.as_slice()) {
            (Some((problem, _)), [wrong, choices @ ..]) if message.starts_with("unknown") => {
                (problem, suggest(wrong, choices))
            }
            (Some((problem, expected)), _) => {
                (problem, format!("write {}", in_toml_terms(expected)))
            }
            (None, [name]) if message.starts_with("missing") => (message, format!("add `{name}`")),
            (None, _) => (message, "see docs/manifest.md for what this key takes".to_owned()),
        };
        self.mistake_at(span.start, &key, problem, help)
    }

    fn mistake_at(
        &self,
        offset: usize,
        key: &[&str],
        problem: impl Into<String>,
        help: impl Into<String>,
    ) -> ManifestError {
        ManifestError::Mistake {
            file: self.file.to_owned(),
            line: self.line_at(offset),
            key: if key.is_empty() { "(top level)".to_owned() } else { key.join(".") },
            problem: problem.into(),
            help: help.into(),
        }
    }

    fn line_at(&self, offset: usize) -> usize {
        1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
    }
}

fn in_toml_terms(expected: &str) -> &str {
    match expected {
        "a sequence" => "a list, such as [\"a\", \"b\"]",
        "u32" | "u64" => "a whole number",
        "a map" => "a table",
        _ if expected.starts_with("struct ") => "a table, such as { key = \"value\" }",
        _ => expected,
    }
}

/// The dotted key of the innermost entry that `span` lies in.
fn key_at<'a>(table: &'a DeTable, span: &std::ops::Range<usize>) -> Option<Vec<&'a str>> {
    table.iter().find_map(|(name, value)| {
        let inner = match value.get_ref() {
            DeValue::Table(inner) => key_at(inner, span),
            _ => None,
        };
        let within = [name.span(), value.span()].iter().any(|own| own.contains(&span.start));
        let rest = inner.or_else(|| (within && !span.is_empty()).then(Vec::new))?;
        Some([vec![name.get_ref().as_ref()], rest].concat())
    })
}

/// The choice that `wrong` is most likely a slip for.
pub fn closest<'a>(wrong: &str, choices: &[&'a str]) -> Option<&'a str> {
    let scored = choices.iter().map(|choice| (strsim::jaro_winkler(wrong, choice), *choice));
    scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
}

pub(super) fn suggest(wrong: &str, choices: &[&str]) -> String {
    match closest(wrong, choices) {
        Some(choice) => format!("did you mean `{choice}`?"),
        None => format!("use one of: {}", choices.join(", ")),
    }
}
