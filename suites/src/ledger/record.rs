//! One JSON object of the ledger, with the place it came from.

use serde_json::{Map, Value};

use crate::requirements::prelude::Checks;

pub(crate) struct Record {
    fields: Map<String, Value>,
    /// The evidence file, and in a log the line.
    pub(crate) place: String,
    /// Its line in its file; in `agent.db` that is its time.
    pub(crate) line: usize,
}

impl Record {
    /// Reads a document, or a log line by line. What does not parse is added to `unparsed`.
    pub(super) fn parse(
        file: &str,
        bytes: &[u8],
        by_line: bool,
        unparsed: &mut Vec<(String, String)>,
    ) -> Vec<Self> {
        let pieces = (1..).zip(bytes.split(|&byte| by_line && byte == b'\n'));
        let filled = pieces.filter(|(_, piece)| !by_line || !piece.trim_ascii().is_empty());
        let parsed = filled.filter_map(|(line, piece)| {
            let place = if by_line { format!("{file}:{line}") } else { file.to_owned() };
            match serde_json::from_slice(piece) {
                Ok(fields) => return Some(Self { fields, place, line }),
                Err(error) => unparsed.push((place, error.to_string())),
            }
            None
        });
        parsed.collect()
    }

    pub(crate) fn fields(&self) -> &Map<String, Value> {
        &self.fields
    }

    /// Null when the field is missing.
    pub(crate) fn get(&self, field: &str) -> &Value {
        self.fields.get(field).unwrap_or(&Value::Null)
    }

    /// Empty when the field is missing or no string.
    pub(crate) fn text(&self, field: &str) -> &str {
        self.get(field).as_str().unwrap_or_default()
    }

    /// The field's value as a message shows it.
    pub(crate) fn shown(&self, field: &str) -> String {
        self.fields.get(field).map_or("missing".to_owned(), Value::to_string)
    }

    pub(crate) fn is(&self, check: &mut Checks, field: &str, expected: impl Into<Value>) {
        self.agrees(check, field, &expected.into());
    }

    /// Two missing values do not agree.
    pub(crate) fn agrees(&self, check: &mut Checks, field: &str, expected: &Value) {
        if expected.is_null() || self.get(field) != expected {
            check.fail(format!("`{field}` is {expected}"), self.shown(field), &self.place);
        }
    }

    pub(crate) fn lacks(&self, check: &mut Checks, fields: &[&str]) {
        for field in fields.iter().filter(|field| self.fields.contains_key(**field)) {
            check.fail(format!("no `{field}`"), self.shown(field), &self.place);
        }
    }
}
