//! One JSON object of the ledger, with the place it came from.

use std::rc::Rc;

use serde_json::Value;

use crate::requirements::prelude::Checks;

/// A name and its value. A list of them takes half the memory of a map.
type Field = (Rc<str>, Value);

pub(crate) struct Record {
    fields: Box<[Field]>,
    /// A copy of the field that every walk through a log reads.
    record_type: Box<str>,
    /// The evidence file, and in a log the line.
    pub(crate) place: String,
    /// Its line in its file; in `agent.db` that is its time.
    pub(crate) line: usize,
}

impl Record {
    pub(super) fn new(fields: Box<[Field]>, place: String, line: usize) -> Self {
        let record = Self { fields, record_type: Box::default(), place, line };
        Self { record_type: record.text("recordType").into(), ..record }
    }

    pub(crate) fn fields(&self) -> &[Field] {
        &self.fields
    }

    fn find(&self, field: &str) -> Option<&Value> {
        self.fields.iter().find(|(name, _)| **name == *field).map(|(_, value)| value)
    }

    /// Empty when it is missing or no string.
    pub(crate) fn record_type(&self) -> &str {
        &self.record_type
    }

    /// Null when the field is missing.
    pub(crate) fn get(&self, field: &str) -> &Value {
        self.find(field).unwrap_or(&Value::Null)
    }

    /// Empty when the field is missing or no string.
    pub(crate) fn text(&self, field: &str) -> &str {
        self.get(field).as_str().unwrap_or_default()
    }

    /// The field's value as a message shows it.
    pub(crate) fn shown(&self, field: &str) -> String {
        self.find(field).map_or("missing".to_owned(), Value::to_string)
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
        for field in fields.iter().filter(|field| self.find(field).is_some()) {
            check.fail(format!("no `{field}`"), self.shown(field), &self.place);
        }
    }
}
