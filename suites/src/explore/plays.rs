//! Plays and judges the stories of an exploration. Findings that shrink alike share their plays.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};
use std::{fs, io};

use runcert_harness::lock::locked;
use runcert_harness::report::ScenarioReport;

use super::generate::Story;
use super::judge::{judge_story, replay_folder};
use crate::Error;
use crate::judge::RunRecord;
use crate::run::Session;

/// A play that chose a story would flatter its rate, so that is counted in plays of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Purpose {
    Shrinking,
    Counting,
}

type Played = Option<Arc<ScenarioReport>>;
type Replay = ((Story, Purpose, u32), Arc<OnceLock<Played>>);

pub(super) struct Plays<'a> {
    pub(super) session: &'a Session,
    pub(super) out: &'a Path,
    run: RunRecord,
    /// The first has the number 1.
    replays: Mutex<Vec<Replay>>,
    /// By their folders.
    judged: Mutex<HashMap<String, Arc<ScenarioReport>>>,
    /// The first failure of runcert's own, which ends the exploration.
    trouble: OnceLock<Error>,
}

impl<'a> Plays<'a> {
    pub(super) fn new(session: &'a Session, out: &'a Path, run: RunRecord) -> Self {
        let (replays, judged, trouble) = Default::default();
        Self { session, out, run, replays, judged, trouble }
    }

    pub(super) fn is_over(&self) -> bool {
        self.session.interrupt.signal().is_some() || self.trouble.get().is_some()
    }

    pub(super) fn unless_trouble<T>(&self, outcome: Result<T, Error>) -> Option<T> {
        outcome.map_err(|error| self.trouble.set(error)).ok()
    }

    /// Nothing, if the exploration is over before the play is. `slot` is kept for as long as the cell.
    pub(super) fn play(&self, story: &Story, folder: &str, slot: impl Sized) -> Played {
        if self.is_over() {
            return None;
        }
        let played = self.session.play_story(&story.steps, story.seed, self.out, folder);
        drop(slot);
        let place = self.out.join(folder);
        self.unless_trouble(
            played.map_err(Error::doing(format!("save the evidence in {}", place.display()))),
        )?;
        if self.is_over() {
            // What was cut short says nothing of the runner.
            let _ = fs::remove_dir_all(place);
            return None;
        }
        let report = Arc::new(
            self.unless_trouble(judge_story(self.out, &self.run, folder).map_err(Error::from))?,
        );
        locked(&self.judged).insert(folder.to_owned(), report.clone());
        Some(report)
    }

    /// Gives the play's number too.
    pub(super) fn replay(
        &self,
        story: &Story,
        purpose: Purpose,
        attempt: u32,
    ) -> Option<(usize, Arc<ScenarioReport>)> {
        let (key, mut all) = ((story.clone(), purpose, attempt), locked(&self.replays));
        let place = all.iter().position(|(other, _)| *other == key).unwrap_or(all.len());
        if place == all.len() {
            all.push((key, Arc::default()));
        }
        let (number, once) = (place + 1, all[place].1.clone());
        drop(all);
        let played = once
            .get_or_init(|| self.play(story, &replay_folder(number), self.session.slots.take()));
        Some((number, played.clone()?))
    }

    /// Removes the evidence of each replay but those that are `kept`, and gives what was judged.
    pub(super) fn finish(self, kept: &[usize]) -> Result<HashMap<String, ScenarioReport>, Error> {
        self.trouble.into_inner().map_or(Ok(()), Err)?;
        let mut judged = std::mem::take(&mut *locked(&self.judged));
        let spent = (1..=locked(&self.replays).len()).filter(|number| !kept.contains(number));
        let spent =
            Vec::from_iter(spent.map(replay_folder).filter(|it| judged.remove(it).is_some()));
        let removed: io::Result<()> =
            spent.iter().try_for_each(|it| fs::remove_dir_all(self.out.join(it)));
        removed.map_err(Error::doing("remove the evidence of the plays that shrank a story"))?;
        Ok(judged
            .into_iter()
            .map(|(folder, report)| (folder, Arc::unwrap_or_clone(report)))
            .collect())
    }
}
