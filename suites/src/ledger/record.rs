//! One JSON object of the ledger, with the place it came from.

use serde_json::{Map, Value};

use crate::requirements::prelude::{Checks, Unjudged};

/// After this many faults, a file is read only up to its first.
const FAULT_LIMIT: usize = 1000;

/// How much more JSON may be parsed, since it can take a hundred times its size in memory.
pub(super) struct Allowance(usize);

impl Allowance {
    pub(super) const FULL: Self = Self(32_000_000);

    /// An upper bound on the values, with an object counted as eight, is taken from the punctuation.
    pub(super) fn admit(&mut self, file: &str, bytes: Vec<u8>) -> Result<Vec<u8>, Unjudged> {
        let weight =
            |byte: &u8| usize::from(matches!(byte, b',' | b'[')) + 8 * usize::from(*byte == b'{');
        let too_much = || {
            Unjudged::because(format!("{file} passes the limit of {} JSON values", Self::FULL.0))
        };
        self.0 = self.0.checked_sub(bytes.iter().map(weight).sum()).ok_or_else(too_much)?;
        Ok(bytes)
    }
}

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
        let mut parsed = Vec::new();
        for (line, piece) in filled {
            let place = if by_line { format!("{file}:{line}") } else { file.to_owned() };
            match serde_json::from_slice(piece) {
                Ok(fields) => parsed.push(Self { fields, place, line }),
                Err(_) if unparsed.len() >= FAULT_LIMIT => break,
                Err(error) => unparsed.push((place, error.to_string())),
            }
        }
        parsed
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
