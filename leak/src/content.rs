//! What one file, request or stream holds, at any depth, and how much more work it may cause.

use std::cell::{Cell, RefCell};
use std::io::{self, ErrorKind};
use std::sync::Arc;

use super::needle::Encoding;
use super::search::{Hit, Tables};

/// How many bytes may come out of the containers of one file.
pub const EXPANSION_LIMIT: u64 = 1 << 30;

/// The containers around some bytes, outermost first.
pub type Layers<'a> = &'a [&'a str];

/// What one file holds.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// Each with the layers around it, outermost first.
    pub hits: Vec<(Option<String>, Hit)>,
    /// The first reason why some of it could not be read.
    pub unread: Option<String>,
}

impl Findings {
    /// The hits without their layers, and what was left unread.
    pub fn flattened(self) -> (Vec<Hit>, Option<String>) {
        let flat = |(inside, hit): (Option<_>, Hit)| Hit {
            encoding: inside.map_or(hit.encoding, |_| Encoding::Packed),
            ..hit
        };
        (self.hits.into_iter().map(flat).collect(), self.unread)
    }
}

/// The error for what is sound, but passes a limit or has no decoder here.
pub fn refusal(reason: impl Into<String>) -> io::Error {
    io::Error::new(ErrorKind::Unsupported, reason.into())
}

pub struct Content {
    tables: Arc<Tables>,
    /// How many more bytes may come out of containers.
    allowance: Cell<u64>,
    findings: RefCell<Findings>,
    /// The first container that is damaged. Unlike a refusal, damage may turn out to have an innocent cause.
    damage: RefCell<Option<String>>,
}

impl Content {
    pub fn new(tables: &Arc<Tables>, allowance: u64) -> Self {
        let (findings, damage) = Default::default();
        Self { tables: tables.clone(), allowance: allowance.into(), findings, damage }
    }

    pub fn tables(&self) -> &Tables {
        &self.tables
    }

    /// The findings, and what is left of the allowance.
    pub fn finish(self) -> (Findings, u64) {
        let Findings { hits, unread } = self.findings.into_inner();
        (Findings { hits, unread: unread.or(self.damage.into_inner()) }, self.allowance.get())
    }

    /// How many hits there are so far.
    pub fn mark(&self) -> usize {
        self.findings.borrow().hits.len()
    }

    /// Of the hits since `mark`, forgets those that `is_void`, which is told their layers.
    pub fn forget(&self, mark: usize, is_void: impl Fn(&str, &Hit) -> bool) {
        let hits = &mut self.findings.borrow_mut().hits;
        let void = |(inside, hit): &mut (Option<String>, Hit)| {
            is_void(inside.as_deref().unwrap_or_default(), hit)
        };
        hits.extract_if(mark.., void).for_each(drop);
    }

    /// A container need not compress. So a hit is left out if the containers opened since `mark` account for it.
    pub fn record(&self, layers: Layers, mark: usize, mut found: Vec<Hit>) {
        let hits = &mut self.findings.borrow_mut().hits;
        found.retain(|hit| {
            let within = hits[mark..].iter().filter(|(_, inner)| inner.needle == hit.needle);
            within.map(|(_, inner)| inner.count).sum::<u64>() < hit.count
        });
        let inside = || (!layers.is_empty()).then(|| layers.join(", "));
        hits.extend(found.into_iter().map(|hit| (inside(), hit)));
    }

    /// Records why reading stopped. Data that merely ends early is torn or still being written, and was read as far as it goes.
    pub fn note(&self, layers: Layers, outcome: io::Result<()>) {
        let Err(error) = outcome else { return };
        let reason = || match layers {
            [] => error.to_string(),
            _ => format!("{}: {error}", layers.join(", ")),
        };
        match error.kind() {
            ErrorKind::UnexpectedEof => {}
            ErrorKind::Unsupported => {
                _ = self.findings.borrow_mut().unread.get_or_insert_with(reason)
            }
            _ => _ = self.damage.borrow_mut().get_or_insert_with(reason),
        }
    }

    pub fn has_damage(&self) -> bool {
        self.damage.borrow().is_some()
    }

    pub fn forget_damage(&self) {
        self.damage.take();
    }

    /// For what may be no container at all, or the remains of one: damage there means nothing.
    pub fn overlooking_damage<T>(&self, search: impl FnOnce() -> T) -> T {
        let (known, outcome) = (self.damage.take(), search());
        self.damage.replace(known);
        outcome
    }

    pub fn charge(&self, bytes: u64) -> io::Result<()> {
        let left = self.allowance.get().checked_sub(bytes);
        self.allowance.set(left.unwrap_or(0));
        left.map(drop).ok_or_else(|| refusal("it expands past the limit on decompressed bytes"))
    }
}
