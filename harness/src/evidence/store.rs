//! A scenario's evidence folder: private, bounded, and sealed with digests.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Component, Path, PathBuf};
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::digest::{sha256_file, sha256_of};
use super::facts::Conditions;
use super::{Bounds, EvidenceError, FACTS, FORMAT, Fact, Line, weight};
use crate::input;

const INDEX: &str = "index.json";
/// What a scenario may send, in all its files together.
const SIZE_LIMIT: u64 = 1 << 30;
const FACTS_SENT: Bounds = Bounds { bytes: 120 << 20, values: 4_000_000 };
const NAMES_SENT: Bounds = Bounds { bytes: 60 << 20, values: 200_000 };
/// What is read leaves room for what runcert adds: the conditions, and why the scenario was cut short.
pub(super) const READ_LIMIT: u64 = SIZE_LIMIT + (64 << 20);
/// The bytes of one line, and the values of all.
const FACTS_READ: Bounds = Bounds { bytes: 128 << 20, values: 5_000_000 };
const INDEX_READ: Bounds = Bounds { bytes: 64 << 20, values: 250_000 };
/// A line weighs this much more than its values, so that a flood of empty ones is refused too.
const LINE_WEIGHT: usize = 16;

pub struct Store {
    folder: PathBuf,
    facts: File,
    names: Vec<String>,
    size: u64,
    values: usize,
    index_size: u64,
    began: Instant,
}

/// Lists the files of a finished evidence folder.
#[derive(Serialize, Deserialize)]
pub struct Index {
    pub format: u32,
    pub files: BTreeMap<String, String>,
}

impl Store {
    pub fn create(folder: &Path, conditions: &Conditions) -> io::Result<Self> {
        create_private(folder)?;
        let mut store = Self {
            folder: folder.to_owned(),
            facts: File::create_new(folder.join(FACTS))?,
            names: vec![FACTS.to_owned()],
            size: 0,
            values: 0,
            index_size: 0,
            began: Instant::now(),
        };
        store.record(conditions)?;
        Ok(store)
    }

    /// Records from outside the cell. It is exempt from the size limit, so that it can say that
    /// the limit was hit.
    pub fn record<T: Fact>(&mut self, fact: &T) -> io::Result<()> {
        self.facts.write_all(&Line::new(fact, self.began).to_bytes()?)
    }

    pub(super) fn append(&mut self, line: &Line) -> io::Result<()> {
        let bytes = line.to_bytes()?;
        self.grow(bytes.len() as u64)?;
        self.values += LINE_WEIGHT + weight(&bytes, FACTS_SENT.values);
        if bytes.len() as u64 > FACTS_SENT.bytes {
            return Err(past_limit(format!("{} MiB for one fact", FACTS_SENT.bytes >> 20)));
        }
        if self.values > FACTS_SENT.values {
            return Err(past_limit(format!("{} JSON values", FACTS_SENT.values)));
        }
        self.facts.write_all(&bytes)
    }

    pub(super) fn save(&mut self, name: &str, length: u64, mut bytes: impl Read) -> io::Result<()> {
        self.grow(length)?;
        // Its line in the index: the name, a digest and some punctuation.
        self.index_size += serde_json::to_string(name)?.len() as u64 + 80;
        if self.names.len() >= NAMES_SENT.values || self.index_size > NAMES_SENT.bytes {
            let (files, size) = (NAMES_SENT.values, NAMES_SENT.bytes >> 20);
            return Err(past_limit(format!("{files} files, or {size} MiB of their names")));
        }
        if !stays_inside(name) {
            return Err(io::Error::other(format!("{name:?} is no name for an evidence file")));
        }
        let path = self.folder.join(name);
        create_private(path.parent().unwrap_or(&self.folder))?;
        io::copy(&mut bytes, &mut File::create(path)?)?;
        self.names.push(name.to_owned());
        Ok(())
    }

    fn grow(&mut self, by: u64) -> io::Result<()> {
        self.size = self.size.saturating_add(by);
        if self.size > SIZE_LIMIT {
            return Err(past_limit("1 GiB".to_owned()));
        }
        Ok(())
    }

    pub fn seal(self) -> io::Result<()> {
        let digest = |name: &String| Ok((name.clone(), sha256_file(&self.folder.join(name))?));
        let files = self.names.iter().map(digest).collect::<io::Result<_>>()?;
        let index = serde_json::to_vec_pretty(&Index { format: FORMAT, files })?;
        fs::write(self.folder.join(INDEX), index)
    }
}

fn past_limit(limit: String) -> io::Error {
    io::Error::other(format!("the scenario's evidence passed its limit of {limit}"))
}

impl Line {
    fn to_bytes(&self) -> io::Result<Vec<u8>> {
        let mut bytes = serde_json::to_vec(self)?;
        bytes.push(b'\n');
        Ok(bytes)
    }
}

impl Index {
    pub(super) fn verify(folder: &Path) -> Result<Self, EvidenceError> {
        let path = folder.join(INDEX);
        let (index, _) = INDEX_READ.document::<Self>(&path, FORMAT)?;
        if !index.files.contains_key(FACTS) || !index.files.keys().all(|name| stays_inside(name)) {
            return Err(EvidenceError::malformed(&path, "it does not list this folder's files"));
        }
        let mut size = 0;
        for (name, recorded) in &index.files {
            let path = folder.join(name);
            let unreadable = |error: io::Error| match error.kind() {
                io::ErrorKind::NotFound => EvidenceError::altered(&path, "it is missing"),
                _ => EvidenceError::unreadable(&path)(error),
            };
            let file = input::open(&path, READ_LIMIT).map_err(unreadable)?;
            size += file.get_ref().metadata().map_err(unreadable)?.len();
            if size > READ_LIMIT {
                let limit = READ_LIMIT >> 20;
                let problem =
                    format!("with it, the scenario's files pass the limit of {limit} MiB");
                return Err(EvidenceError::malformed(&path, problem));
            }
            if sha256_of(file).map_err(unreadable)? != *recorded {
                return Err(EvidenceError::altered(&path, "its digest differs"));
            }
        }
        Ok(index)
    }
}

pub(super) fn read_facts(path: &Path) -> Result<Vec<Line>, EvidenceError> {
    let unreadable = EvidenceError::unreadable(path);
    let mut file = BufReader::new(input::open(path, READ_LIMIT).map_err(&unreadable)?);
    let (mut lines, mut text, mut values) = (Vec::new(), Vec::new(), 0);
    for number in 1.. {
        let malformed =
            |problem: String| EvidenceError::malformed(path, format!("line {number}: {problem}"));
        text.clear();
        let mut line = file.by_ref().take(FACTS_READ.bytes);
        if line.read_until(b'\n', &mut text).map_err(&unreadable)? == 0 {
            break;
        }
        if line.limit() == 0 {
            let limit = FACTS_READ.bytes >> 20;
            return Err(malformed(format!("it is longer than the limit of {limit} MiB")));
        }
        values += LINE_WEIGHT + weight(&text, FACTS_READ.values);
        if values > FACTS_READ.values {
            return Err(EvidenceError::too_many_values(path, FACTS_READ.values));
        }
        if !text.trim_ascii().is_empty() {
            lines.push(serde_json::from_slice(&text).map_err(|e| malformed(e.to_string()))?);
        }
    }
    Ok(lines)
}

fn stays_inside(name: &str) -> bool {
    Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
}

fn create_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::evidence::Evidence;
    use crate::evidence::facts::Trouble;

    #[test]
    fn a_store_that_was_filled_to_its_limit_still_opens() {
        let manifest = json!({ "format": 1, "contract": 1, "name": "any", "program": "any" });
        let conditions = json!({
            "scenario": "a::b", "manifest": manifest, "isolation": "namespaces",
            "seed": 1, "timeout_scale": 1.0, "sweep": "all",
        });
        let folder = tempfile::tempdir().unwrap();
        let mut store =
            Store::create(folder.path(), &serde_json::from_value(conditions).unwrap()).unwrap();
        let fact = serde_json::value::to_raw_value(&vec![json!({}); 1000]).unwrap();
        let line = Line { at_us: 0, kind: "flood".into(), fact };
        let refusal = std::iter::repeat_with(|| store.append(&line)).find_map(Result::err).unwrap();
        store.record(&Trouble { message: refusal.to_string() }).unwrap();
        store.seal().unwrap();
        let trouble = Evidence::open(folder.path()).unwrap().one::<Trouble>().unwrap();
        assert!(trouble.message.contains("limit of 4000000 JSON values"), "{}", trouble.message);
    }
}
