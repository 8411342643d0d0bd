//! What a pass rests on.

use std::rc::Rc;

use super::Unjudged;
use crate::evidence::{At, Fact, SavedFile};

/// The fact or file in which a requirement was seen to hold. Only the evidence hands out either,
/// so a judge that found nothing to look at cannot pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Witnessed {
    kind: &'static str,
    place: String,
}

pub type Judged = Result<Witnessed, Unjudged>;

impl Witnessed {
    /// A saved file, or one line of it.
    pub fn file(file: &SavedFile, line: Option<usize>) -> Self {
        let name = file.name();
        let place = line.map_or_else(|| name.to_owned(), |line| format!("{name}:{line}"));
        Self { kind: "file", place }
    }

    /// The kind of the fact, or `file`.
    pub fn kind(&self) -> &'static str {
        self.kind
    }

    /// Relative to the evidence folder.
    pub fn place(&self) -> &str {
        &self.place
    }
}

/// A fact, or something that was read from a fact or a saved file.
pub trait Witness {
    fn witness(&self) -> Witnessed;
}

impl<T: Fact> Witness for At<T> {
    fn witness(&self) -> Witnessed {
        Witnessed { kind: T::KIND, place: self.place() }
    }
}

impl Witness for Witnessed {
    fn witness(&self) -> Witnessed {
        self.clone()
    }
}

impl<T: Witness> Witness for &T {
    fn witness(&self) -> Witnessed {
        T::witness(self)
    }
}

impl<T: Witness> Witness for Rc<T> {
    fn witness(&self) -> Witnessed {
        T::witness(self)
    }
}

/// Passes on the first of the things that were checked. There should have been one.
pub fn witnessed(
    checked: impl IntoIterator<Item: Witness>,
    otherwise: impl Into<String>,
) -> Judged {
    let first = checked.into_iter().next();
    first.map(|thing| thing.witness()).ok_or_else(|| Unjudged::because(otherwise))
}

/// The same, where a lawful play may have none.
pub fn witnessed_if_due(checked: impl IntoIterator<Item: Witness>, otherwise: &str) -> Judged {
    witnessed(checked, otherwise).map_err(|_| Unjudged::not_due(otherwise))
}

/// Judges every event, also after one that could not be judged. It passes when some event did, and
/// none was left in doubt. With no event, the requirement is not due, for the reason `none`.
pub fn each<T>(
    events: impl IntoIterator<Item = T>,
    none: &str,
    judge: impl FnMut(T) -> Judged,
) -> Judged {
    let weight = |judged: &Judged| match judged {
        Err(Unjudged::NotDue(_)) => 0,
        Err(Unjudged::Unsupported(_)) => 1,
        Ok(_) => 2,
        Err(Unjudged::Inconclusive(_) | Unjudged::NotReached(_)) => 3,
    };
    let heavier = |kept, next| if weight(&next) > weight(&kept) { next } else { kept };
    events.into_iter().map(judge).reduce(heavier).unwrap_or_else(|| Err(Unjudged::not_due(none)))
}
