//! One JSON object of the ledger, with the place it came from.

use std::rc::Rc;

use runcert_harness::evidence::SavedFile;
use runcert_harness::verdict::{Breach, Checks, RecordKind, RecordRule, Witness, Witnessed};
use serde_json::Value;

use super::{APPROVED, LedgerTool, OBSERVATION, RECEIPT, RECONCILED};

/// A name and its value. A list of them takes half the memory of a map.
type Field = (Rc<str>, Value);

/// A file of the ledger, and what its records are.
pub(super) struct Source {
    pub(super) file: SavedFile,
    pub(super) holds: RecordKind,
    /// It has a record on each line.
    pub(super) is_log: bool,
}

impl Source {
    pub(super) fn witness(&self, line: usize) -> Witnessed {
        Witnessed::file(&self.file, self.is_log.then_some(line))
    }
}

pub(crate) struct Record {
    source: Rc<Source>,
    fields: Box<[Field]>,
    /// A copy of the field that every walk through a log reads.
    record_type: Box<str>,
    /// The evidence file, and in a log the line.
    pub(crate) place: String,
    /// Its line in its file; in `agent.db` that is its time.
    pub(crate) line: usize,
}

impl Witness for Record {
    fn witness(&self) -> Witnessed {
        self.source.witness(self.line)
    }
}

impl Record {
    pub(super) fn new(fields: Box<[Field]>, source: Rc<Source>, line: usize) -> Self {
        let place = source.witness(line).place().to_owned();
        let record = Self { source, fields, record_type: Box::default(), place, line };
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

    pub(super) fn audited_tool(&self) -> Option<LedgerTool> {
        LedgerTool::named(self.record_type().strip_prefix("agent.runtime.")?)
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

    pub(crate) fn broke(&self, rule: RecordRule) -> Breach {
        let kind = match (self.source.holds, self.record_type()) {
            (RecordKind::DbLine, OBSERVATION) => RecordKind::Observation,
            (RecordKind::DbLine, RECEIPT) => RecordKind::Receipt,
            (RecordKind::DbLine, APPROVED) => RecordKind::Approval,
            (RecordKind::DbLine, RECONCILED) => RecordKind::Reconciliation,
            (RecordKind::DbLine, _) => {
                self.audited_tool().map_or(RecordKind::DbLine, LedgerTool::audit)
            }
            (kind, _) => kind,
        };
        kind.broke(rule)
    }

    /// The cause of a failure in which this field has a wrong value.
    pub(crate) fn wrong(&self, field: &str) -> Breach {
        self.broke(RecordRule::FieldValue(field.to_owned()))
    }

    pub(crate) fn is(&self, check: &mut Checks, field: &str, expected: impl Into<Value>) {
        self.agrees(check, field, &expected.into());
    }

    /// Two missing values do not agree.
    pub(crate) fn agrees(&self, check: &mut Checks, field: &str, expected: &Value) {
        if expected.is_null() || self.get(field) != expected {
            check.fail(
                self.wrong(field),
                format!("`{field}` is {expected}"),
                self.shown(field),
                &self.place,
            );
        }
    }

    pub(crate) fn lacks(&self, check: &mut Checks, fields: &[&str]) {
        for field in fields.iter().filter(|field| self.find(field).is_some()) {
            check.fail(
                self.broke(RecordRule::NoField(field.to_string())),
                format!("no `{field}`"),
                self.shown(field),
                &self.place,
            );
        }
    }
}
