//! A scenario's evidence folder: private, bounded, and sealed with digests.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Component, Path, PathBuf};
use std::time::Instant;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::facts::Cast;
use super::{EvidenceError, FACTS, FORMAT, Fact, Line};

const INDEX: &str = "index.json";
const SIZE_LIMIT: u64 = 1 << 30;

pub struct Store {
    folder: PathBuf,
    facts: File,
    names: Vec<String>,
    size: u64,
    began: Instant,
}

/// Lists the files of a finished evidence folder.
#[derive(Serialize, Deserialize)]
pub struct Index {
    pub format: u32,
    pub files: BTreeMap<String, String>,
}

impl Store {
    pub fn create(folder: &Path, cast: &Cast) -> io::Result<Self> {
        create_private(folder)?;
        let mut store = Self {
            folder: folder.to_owned(),
            facts: File::create_new(folder.join(FACTS))?,
            names: vec![FACTS.to_owned()],
            size: 0,
            began: Instant::now(),
        };
        store.record(cast)?;
        Ok(store)
    }

    /// Records from outside the cell. It is exempt from the size limit, so that it can say that
    /// the limit was hit.
    pub fn record<T: Fact>(&mut self, fact: &T) -> io::Result<()> {
        self.write(&Line::new(fact, self.began))
    }

    pub(super) fn append(&mut self, line: &Line) -> io::Result<()> {
        self.grow(line.fact.get().len() as u64)?;
        self.write(line)
    }

    fn write(&mut self, line: &Line) -> io::Result<()> {
        let mut bytes = serde_json::to_vec(line)?;
        bytes.push(b'\n');
        self.facts.write_all(&bytes)
    }

    pub(super) fn save(&mut self, name: &str, length: u64, mut bytes: impl Read) -> io::Result<()> {
        self.grow(length)?;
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
        self.size += by;
        if self.size > SIZE_LIMIT {
            return Err(io::Error::other("the scenario's evidence passed its limit of 1 GiB"));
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

impl Index {
    pub(super) fn verify(folder: &Path) -> Result<Self, EvidenceError> {
        let path = folder.join(INDEX);
        let malformed = |problem: String| EvidenceError::Malformed { path: path.clone(), problem };
        let bytes = fs::read(&path)
            .map_err(|source| EvidenceError::Unreadable { path: path.clone(), source })?;
        let index: Self = serde_json::from_slice(&bytes).map_err(|e| malformed(e.to_string()))?;
        if index.format > FORMAT {
            return Err(malformed(format!(
                "its format is {}; install a newer runcert",
                index.format
            )));
        }
        if !index.files.contains_key(FACTS) || !index.files.keys().all(|name| stays_inside(name)) {
            return Err(malformed("it does not list this folder's files".into()));
        }
        for (name, recorded) in &index.files {
            let path = folder.join(name);
            if !path.is_file() {
                return Err(EvidenceError::Altered { path, problem: "it is missing" });
            }
            match sha256_file(&path) {
                Ok(digest) if digest == *recorded => {}
                Ok(_) => {
                    return Err(EvidenceError::Altered { path, problem: "its digest differs" });
                }
                Err(source) => return Err(EvidenceError::Unreadable { path, source }),
            }
        }
        Ok(index)
    }
}

fn stays_inside(name: &str) -> bool {
    Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
}

fn create_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

pub fn sha256_hex(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

pub fn sha256_file(path: &Path) -> io::Result<String> {
    let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
    let mut digest = Sha256::new();
    while let block @ [_, ..] = file.fill_buf()? {
        digest.update(block);
        let length = block.len();
        file.consume(length);
    }
    Ok(hex::encode(digest.finalize()))
}
