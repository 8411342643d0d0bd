//! Turns the files of a saved ledger into records, within bounded memory.

use std::collections::HashSet;
use std::io::{self, BufRead};
use std::rc::Rc;

use serde_json::{Map, Value};

use super::Record;
use crate::requirements::prelude::{Evidence, Judged, Unjudged};

/// After this many faults, a file is read only up to its first.
const FAULT_LIMIT: usize = 1000;
/// JSON can take a hundred times its size in memory.
const VALUE_LIMIT: usize = 32_000_000;

#[derive(Default)]
pub(super) struct Reader {
    values: usize,
    /// The names of fields, which all records share.
    names: HashSet<Rc<str>>,
    /// The place of each line or file that is not a JSON object, and what is wrong with it.
    pub(super) unparsed: Vec<(String, String)>,
}

impl Reader {
    /// An upper bound on the values, with an object counted as eight, is taken from the punctuation.
    pub(super) fn admit(&mut self, seen: &Evidence, file: &str) -> Judged {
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
    ) -> Result<Option<Record>, Unjudged> {
        self.admit(seen, file)?;
        Ok(self.record(&seen.file(file)?, file.to_owned(), 1))
    }

    /// A file with a record on each line.
    pub(super) fn log(&mut self, seen: &Evidence, file: &str) -> Result<Vec<Record>, Unjudged> {
        self.admit(seen, file)?;
        seen.read_file(file, |source| self.lines(source, file))
    }

    fn lines(&mut self, source: &mut dyn BufRead, file: &str) -> io::Result<Vec<Record>> {
        let mut records = Vec::new();
        for (line, text) in (1..).zip(source.split(b'\n')) {
            let text = text?;
            if text.trim_ascii().is_empty() {
                continue;
            }
            match self.record(&text, format!("{file}:{line}"), line) {
                Some(record) => records.push(record),
                None if self.unparsed.len() >= FAULT_LIMIT => break,
                None => {}
            }
        }
        Ok(records)
    }

    pub(super) fn record(&mut self, text: &[u8], place: String, line: usize) -> Option<Record> {
        match serde_json::from_slice::<Map<String, Value>>(text) {
            Ok(fields) => {
                let fields = fields.into_iter().map(|(name, value)| (self.shared(&name), value));
                return Some(Record::new(fields.collect(), place, line));
            }
            Err(_) if self.unparsed.len() >= FAULT_LIMIT => {}
            Err(error) => self.unparsed.push((place, error.to_string())),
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
