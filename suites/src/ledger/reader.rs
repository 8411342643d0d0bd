//! Turns the files of a saved ledger into records, within bounded memory.

use std::collections::HashSet;
use std::io::{self, BufRead};
use std::rc::Rc;

use runcert_harness::verdict::RecordKind;
use serde_json::{Map, Value};

use super::record::{Record, Source};
use crate::requirements::prelude::{Evidence, Held, Unjudged};

/// After this many faults, a file is read only up to its first.
const FAULT_LIMIT: usize = 1000;
/// JSON can take a hundred times its size in memory.
const VALUE_LIMIT: usize = 32_000_000;

#[derive(Default)]
pub(super) struct Reader {
    values: usize,
    /// The names of fields, which all records share.
    names: HashSet<Rc<str>>,
    pub(super) unparsed: Vec<Unparsed>,
}

/// A line or file that is not a JSON object.
pub(crate) struct Unparsed {
    pub(crate) kind: RecordKind,
    pub(crate) place: String,
    pub(crate) problem: String,
}

impl Reader {
    /// An upper bound on the values, with an object counted as eight, is taken from the punctuation.
    pub(super) fn admit(&mut self, seen: &Evidence, file: &str) -> Held {
        let weight =
            |byte: &u8| usize::from(matches!(byte, b',' | b'[')) + 8 * usize::from(*byte == b'{');
        seen.read_file(file, |source| {
            while let block @ [_, ..] = source.fill_buf()? {
                self.values += block.iter().map(weight).sum::<usize>();
                let length = block.len();
                source.consume(length);
            }
            Ok(())
        })?;
        if self.values > VALUE_LIMIT {
            let reason = format!("{file} passes the limit of {VALUE_LIMIT} JSON values");
            return Err(Unjudged::because(reason));
        }
        Ok(())
    }

    /// A file that is one record.
    pub(super) fn document(
        &mut self,
        seen: &Evidence,
        file: &str,
        holds: RecordKind,
    ) -> Result<Option<Record>, Unjudged> {
        self.admit(seen, file)?;
        let source = Rc::new(Source { file: seen.saved_file(file)?, holds, is_log: false });
        Ok(self.record(&seen.file(file)?, &source, 1))
    }

    /// A file with a record on each line.
    pub(super) fn log(
        &mut self,
        seen: &Evidence,
        file: &str,
        holds: RecordKind,
    ) -> Result<Vec<Record>, Unjudged> {
        self.admit(seen, file)?;
        let source = Rc::new(Source { file: seen.saved_file(file)?, holds, is_log: true });
        Ok(seen.read_file(file, |bytes| self.lines(bytes, &source))?)
    }

    fn lines(&mut self, bytes: &mut dyn BufRead, source: &Rc<Source>) -> io::Result<Vec<Record>> {
        let mut records = Vec::new();
        for (line, text) in (1..).zip(bytes.split(b'\n')) {
            let text = text?;
            if text.trim_ascii().is_empty() {
                continue;
            }
            match self.record(&text, source, line) {
                Some(record) => records.push(record),
                None if self.unparsed.len() >= FAULT_LIMIT => break,
                None => {}
            }
        }
        Ok(records)
    }

    pub(super) fn record(
        &mut self,
        text: &[u8],
        source: &Rc<Source>,
        line: usize,
    ) -> Option<Record> {
        match serde_json::from_slice::<Map<String, Value>>(text) {
            Ok(fields) => {
                let fields = fields.into_iter().map(|(name, value)| (self.shared(&name), value));
                return Some(Record::new(fields.collect(), source.clone(), line));
            }
            Err(_) if self.unparsed.len() >= FAULT_LIMIT => {}
            Err(error) => self.unparsed.push(Unparsed {
                kind: source.holds,
                place: source.witness(line).place().to_owned(),
                problem: error.to_string(),
            }),
        }
        None
    }

    fn shared(&mut self, name: &str) -> Rc<str> {
        self.names.get(name).cloned().unwrap_or_else(|| {
            let name = Rc::<str>::from(name);
            self.names.insert(name.clone());
            name
        })
    }
}
