//! What a scenario leaves behind: a log of typed facts, and files that some of them name.
//!
//! A scenario writes evidence through a [`Recorder`]; a requirement reads it through
//! [`Evidence`]. Nothing else passes between the two.

mod bounds;
mod channel;
mod digest;
mod excerpt;
pub mod facts;
mod store;

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::io::{self, BufRead, BufReader};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

pub use bounds::{Bounds, weight};
pub use channel::Recorder;
pub use digest::{sha256_file, sha256_hex};
pub use excerpt::{Excerpt, ExcerptBuilder};
pub use store::{Index, Store};

use crate::input;
use crate::manifest::Manifest;
use crate::printable::printable;
use facts::Conditions;

/// The version of the evidence format that this build writes.
pub const FORMAT: u32 = 1;
const FACTS: &str = "facts.jsonl";

/// Something that a scenario did, saw or expects. Declare one with [`facts!`](crate::facts).
pub trait Fact: Serialize + DeserializeOwned {
    /// Names the type in saved evidence, and so never changes.
    const KIND: &'static str;
}

/// Gives each type its [`Fact::KIND`].
#[macro_export]
macro_rules! facts {
    ($($fact:ty = $kind:literal),+ $(,)?) => {
        $(impl $crate::evidence::Fact for $fact {
            const KIND: &'static str = $kind;
        })+
    };
}

/// One line of `facts.jsonl`.
#[derive(Serialize, Deserialize)]
struct Line {
    at_us: u64,
    kind: String,
    fact: Box<RawValue>,
}

/// A fact with its place in the log. Line order is the order in which the harness saw things.
/// Only [`Evidence`] makes one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct At<T> {
    pub line: usize,
    /// Microseconds since the scenario began.
    pub at_us: u64,
    pub fact: T,
}

impl<T> At<T> {
    /// Where to look, relative to the scenario's evidence folder.
    pub fn place(&self) -> String {
        format!("{FACTS}:{}", self.line)
    }

    /// What follows from this fact, in its place.
    pub fn map<U>(self, derive: impl FnOnce(T) -> U) -> At<U> {
        At { line: self.line, at_us: self.at_us, fact: derive(self.fact) }
    }
}

impl<T> Deref for At<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.fact
    }
}

/// A file that the evidence holds. Only [`Evidence`] makes one.
#[derive(Clone, Debug)]
pub struct SavedFile(Rc<str>);

impl SavedFile {
    pub fn name(&self) -> &str {
        &self.0
    }
}

/// Evidence that opened does not hold what was asked of it.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ReadError {
    #[error("no fitting `{kind}` was recorded")]
    Missing { kind: &'static str },
    #[error("{FACTS}:{line} is a second `{kind}`, where only one can be judged")]
    Repeated { kind: &'static str, line: usize },
    #[error("{FACTS}:{line} is malformed: {problem}")]
    Malformed { line: usize, problem: String },
    #[error("cannot read the evidence {name}: {problem}")]
    File { name: String, problem: String },
}

/// A file's name may be the runner's choice, and a problem may quote the file.
#[derive(Debug, thiserror::Error)]
pub enum EvidenceError {
    #[error("cannot read {}: {source}", shown(path.display()))]
    Unreadable { path: PathBuf, source: io::Error },
    #[error("{} is not evidence that this runcert can read: {}", shown(path.display()), shown(problem))]
    Malformed { path: PathBuf, problem: String },
    #[error("{} is not as it was recorded: {}", shown(path.display()), shown(problem))]
    Altered { path: PathBuf, problem: String },
}

/// One line, of which a long one keeps both ends.
fn shown(text: impl Display) -> String {
    const END_KEPT: usize = 300;
    let text = text.to_string();
    if text.len() <= 2 * END_KEPT {
        return printable(&text);
    }
    let (head, tail) = (END_KEPT, text.len() - END_KEPT);
    let (head, tail) = (text.floor_char_boundary(head), text.ceil_char_boundary(tail));
    printable(&format!("{}...{}", &text[..head], &text[tail..]))
}

impl EvidenceError {
    /// For `map_err`.
    pub fn unreadable(path: &Path) -> impl Fn(io::Error) -> Self {
        move |source| Self::Unreadable { path: path.to_owned(), source }
    }

    pub fn malformed(path: &Path, problem: impl Display) -> Self {
        Self::Malformed { path: path.to_owned(), problem: problem.to_string() }
    }

    pub fn altered(path: &Path, problem: impl Display) -> Self {
        Self::Altered { path: path.to_owned(), problem: problem.to_string() }
    }

    fn too_many_values(path: &Path, limit: usize) -> Self {
        Self::malformed(path, format!("it holds more than the limit of {limit} JSON values"))
    }
}

/// One scenario's saved evidence, checked against its digests.
pub struct Evidence {
    folder: PathBuf,
    lines: Rc<[Line]>,
    /// The numbers of the lines that count, from 1.
    shown: Vec<usize>,
    index: Rc<Index>,
    conditions: Rc<Conditions>,
    derived: RefCell<HashMap<TypeId, Box<dyn Any>>>,
}

impl Evidence {
    pub fn open(folder: &Path) -> Result<Self, EvidenceError> {
        let index = Index::verify(folder)?;
        let path = folder.join(FACTS);
        let lines = store::read_facts(&path)?;
        let first = lines.first().filter(|line| line.kind == Conditions::KIND);
        let first = first
            .ok_or_else(|| EvidenceError::malformed(&path, "it does not begin with its cast"))?;
        let conditions = serde_json::from_str(first.fact.get())
            .map_err(|error| EvidenceError::malformed(&path, error))?;
        Ok(Self {
            folder: folder.to_owned(),
            shown: (1..=lines.len()).collect(),
            lines: lines.into(),
            index: Rc::new(index),
            conditions: Rc::new(conditions),
            derived: RefCell::default(),
        })
    }

    /// The same with only the facts that `keeps` accepts by their line and kind. Each keeps its place.
    pub fn part(&self, keeps: impl Fn(usize, &str) -> bool) -> Self {
        let kept = self.numbered().filter(|(number, line)| keeps(*number, &line.kind));
        Self {
            folder: self.folder.clone(),
            lines: self.lines.clone(),
            shown: kept.map(|(number, _)| number).collect(),
            index: self.index.clone(),
            conditions: self.conditions.clone(),
            derived: RefCell::default(),
        }
    }

    fn numbered(&self) -> impl Iterator<Item = (usize, &Line)> {
        self.shown.iter().map(|number| (*number, &self.lines[number - 1]))
    }

    pub fn conditions(&self) -> &Conditions {
        &self.conditions
    }

    pub fn manifest(&self) -> &Manifest {
        &self.conditions.manifest
    }

    /// The SHA-256 of each file, by its path in the evidence folder.
    pub fn digests(&self) -> &BTreeMap<String, String> {
        &self.index.files
    }

    pub fn duration_ms(&self) -> u64 {
        self.lines.iter().map(|line| line.at_us / 1000).max().unwrap_or(0)
    }

    /// When the fact at a [place](At::place) was recorded, or the latest that names a saved file.
    pub fn time_ms_of(&self, place: &str) -> Option<u64> {
        let (file, number) = place.rsplit_once(':').unwrap_or((place, ""));
        let line = match number.parse::<usize>() {
            Ok(number) if file == FACTS => self.lines.get(number.checked_sub(1)?),
            _ => self.lines.iter().rfind(|line| line.fact.get().contains(file)),
        };
        line.map(|line| line.at_us / 1000)
    }

    /// Every fact of one type, in the order seen.
    pub fn all<T: Fact>(&self) -> Result<Vec<At<T>>, ReadError> {
        let numbered = self.numbered().filter(|(_, line)| line.kind == T::KIND);
        numbered
            .map(|(line, Line { at_us, fact, .. })| match serde_json::from_str(fact.get()) {
                Ok(fact) => Ok(At { line, at_us: *at_us, fact }),
                Err(error) => Err(ReadError::Malformed { line, problem: error.to_string() }),
            })
            .collect()
    }

    pub fn matching<T: Fact>(&self, wanted: impl Fn(&T) -> bool) -> Result<Vec<At<T>>, ReadError> {
        Ok(self.all::<T>()?.into_iter().filter(|found| wanted(found)).collect())
    }

    pub fn has<T: Fact>(&self) -> bool {
        self.numbered().any(|(_, line)| line.kind == T::KIND)
    }

    /// The earliest, where that is what matters. To judge a fact, use [`Self::all`] or [`Self::one`].
    pub fn first<T: Fact>(&self) -> Result<Option<At<T>>, ReadError> {
        Ok(self.all()?.into_iter().next())
    }

    /// The one fact that `wanted` accepts. A second is refused, so that it cannot go unjudged.
    pub fn find<T: Fact>(&self, wanted: impl Fn(&T) -> bool) -> Result<At<T>, ReadError> {
        let mut found = self.matching(wanted)?.into_iter();
        match (found.next(), found.next()) {
            (Some(only), None) => Ok(only),
            (_, Some(second)) => Err(ReadError::Repeated { kind: T::KIND, line: second.line }),
            (None, None) => Err(ReadError::Missing { kind: T::KIND }),
        }
    }

    pub fn one<T: Fact>(&self) -> Result<At<T>, ReadError> {
        self.find(|_| true)
    }

    /// The names of the saved files below `folder`, which ends in a slash.
    pub fn files_under<'a>(&'a self, folder: &'a str) -> impl Iterator<Item = &'a str> {
        self.index.files.keys().map(String::as_str).filter(move |name| name.starts_with(folder))
    }

    pub fn saved_file(&self, name: &str) -> Result<SavedFile, ReadError> {
        let missing =
            || ReadError::File { name: name.to_owned(), problem: "it was not saved".into() };
        self.index.files.contains_key(name).then(|| SavedFile(name.into())).ok_or_else(missing)
    }

    pub fn file(&self, name: &str) -> Result<Vec<u8>, ReadError> {
        let mut bytes = Vec::new();
        self.read_file(name, |source| source.read_to_end(&mut bytes)).map(|_| bytes)
    }

    /// For a file that need not be in memory at once.
    pub fn read_file<T>(
        &self,
        name: &str,
        read: impl FnOnce(&mut dyn BufRead) -> io::Result<T>,
    ) -> Result<T, ReadError> {
        let open = || input::open(&self.folder.join(name), store::READ_LIMIT);
        let listed = self.index.files.contains_key(name).then(open);
        let opened = listed.unwrap_or(Err(io::ErrorKind::NotFound.into()));
        let read = opened.and_then(|file| read(&mut BufReader::with_capacity(1 << 16, file)));
        read.map_err(|error| ReadError::File { name: name.to_owned(), problem: error.to_string() })
    }

    /// Builds a view of the evidence once, for all the requirements that share it. A refusal is
    /// kept too, or each of them would read up to it again.
    pub fn derived<T: 'static, E: Clone + 'static>(
        &self,
        build: impl FnOnce() -> Result<T, E>,
    ) -> Result<Rc<T>, E> {
        let key = TypeId::of::<Result<T, E>>();
        if let Some(view) = self.derived.borrow().get(&key).and_then(|kept| kept.downcast_ref()) {
            return Result::<Rc<T>, E>::clone(view);
        }
        let view = build().map(Rc::new);
        self.derived.borrow_mut().insert(key, Box::new(view.clone()));
        view
    }
}
