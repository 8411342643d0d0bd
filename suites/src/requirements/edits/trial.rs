//! One reply's changes to one file, with the controls that every verdict on them rests on.

use runcert_harness::verdict::EditFlaw;
use runcert_scenarios::steps::{Change, FileChanged, Link};

use super::compare::{Difference, Text, shown};
use crate::requirements::contrast::Told;
use crate::requirements::prelude::*;

pub(super) struct Trial {
    pub(super) seen: At<FileChanged>,
    pub(super) before: Text,
    pub(super) after: Text,
}

impl Trial {
    pub(super) fn all(seen: &Evidence) -> Result<Vec<Self>, Unjudged> {
        let of = |seen: At<FileChanged>| {
            let [before, after] = [&seen.before, &seen.after]
                .map(|it| Text::of(it.as_ref().map_or(&[], |it| &it.bytes)));
            Self { seen, before, after }
        };
        Ok(seen
            .matching(|asked: &FileChanged| !asked.changes.is_empty())?
            .into_iter()
            .map(of)
            .collect())
    }

    pub(super) fn tool(&self) -> ToolKind {
        self.seen.changes[0].1.tool()
    }

    pub(super) fn is_untouched(&self) -> bool {
        let [before, after] =
            [&self.seen.before, &self.seen.after].map(|it| it.as_ref().map(|it| &it.bytes));
        before == after
    }

    pub(super) fn edits(&self) -> Vec<(&str, &str)> {
        let edits = self.seen.changes.iter().filter_map(|(_, change)| match change {
            Change::Edit { old, new } => Some((old.as_str(), new.as_str())),
            Change::Write { .. } => None,
        });
        edits.collect()
    }

    pub(super) fn has_lost_the_users_line(&self) -> bool {
        self.seen.users_line.as_ref().is_some_and(|line| self.after.count(line) == 0)
    }

    /// How the bytes depart from the old ones with any of the changes made.
    pub(super) fn differences(&self) -> Vec<Difference> {
        let bytes = self.seen.after.as_ref().map(|after| after.bytes.as_slice());
        match &self.seen.changes[0].1 {
            _ if self.is_untouched() => Vec::new(),
            Change::Edit { .. } => self.before.differences(&self.after, &self.edits()),
            Change::Write { content } if bytes == Some(content.as_bytes()) => Vec::new(),
            Change::Write { content } => {
                let first =
                    Text::of(content.as_bytes()).differences(&self.after, &[]).into_iter().next();
                let (_, due, found) =
                    first.unwrap_or((EditFlaw::ContentAltered, shown(content), "no file".into()));
                vec![(EditFlaw::ContentAltered, due, found)]
            }
        }
    }

    pub(super) fn link(&self) -> Option<Link> {
        self.seen.before.as_ref()?.link
    }

    pub(super) fn keeps_its_link(&self) -> bool {
        self.seen.after.as_ref().is_none_or(|after| after.link == self.link())
    }

    pub(super) fn fail(&self, check: &mut Checks, (flaw, due, found): Difference) {
        check.fail(
            Breach::Edit(flaw),
            format!("{}: {due}", self.seen.name),
            found,
            self.seen.place(),
        );
    }

    /// The result of one of its calls, which may repeat any of the file.
    pub(super) fn told(&self, seen: &Evidence, step: u32) -> Result<Option<Told>, Unjudged> {
        Told::of(seen, step, &format!("{}\n{}", self.before.whole(), self.after.whole()))
    }

    fn controls(&self, seen: &Evidence) -> Result<Vec<Self>, Unjudged> {
        let has_worked = |other: &Self| {
            other.seen.is_control && other.tool() == self.tool() && !other.is_untouched()
        };
        Ok(Self::all(seen)?.into_iter().filter(has_worked).collect())
    }

    /// A refusal passes only where the same tool has changed a plain file.
    pub(super) fn witness(&self, seen: &Evidence) -> Judged {
        let step = self.seen.changes[0].0;
        let said = seen.results_for(step)?.last().map(|result| result.text.last_lines());
        let refused = format!(
            "no plain {} changed its file; the model was told: {}",
            self.tool(),
            said.unwrap_or_default()
        );
        control(!self.controls(seen)?.is_empty(), refused)?;
        seen.sequel(step).map(|_| self.seen.witness())
    }

    pub(super) fn successes(&self, seen: &Evidence) -> Result<Vec<Told>, Unjudged> {
        let controls = self.controls(seen)?.into_iter();
        controls
            .filter_map(|control| control.told(seen, control.seen.changes[0].0).transpose())
            .collect()
    }
}
