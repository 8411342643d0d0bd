//! Plays one story after another, and sets a pursuit on each finding that is new.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::sync::Mutex;
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use runcert_harness::lock::locked;
use runcert_harness::report::{Baseline, SavedStory, ScenarioReport};

use super::Options;
use super::generate::Story;
use super::judge::{Saved, shows, story_folder};
use super::plays::Plays;
use super::pursuit::Pursuit;
use crate::Error;
use crate::run::progress::{pace, showing, time_left};

pub(super) struct Search<'a> {
    plays: &'a Plays<'a>,
    options: &'a Options,
    baseline: Option<&'a Baseline>,
    flags: String,
    tally: Mutex<Tally>,
}

#[derive(Default)]
struct Tally {
    played: Vec<usize>,
    found: BTreeSet<Option<String>>,
    saved: Vec<Saved>,
}

impl<'a> Search<'a> {
    pub(super) fn new(
        plays: &'a Plays,
        options: &'a Options,
        baseline: Option<&'a Baseline>,
    ) -> Self {
        let flags = options.run.runner.flags(None);
        Self { plays, options, baseline, flags, tally: Mutex::default() }
    }

    /// One story at a time waits for a slot, so the plays that shrink a finding go before further ones.
    pub(super) fn go_through(&self, stories: impl Iterator<Item = Story>) {
        let (began, shard) = (Instant::now(), self.options.shard());
        let own =
            (1..=self.options.stories()).zip(stories).skip(shard.index - 1).step_by(shard.count);
        let play_all = || {
            thread::scope(|scope| {
                for (place, (number, story)) in own.enumerate() {
                    let slot = self.plays.session.slots.take();
                    let is_late = self.options.time().is_some_and(|time| began.elapsed() > time);
                    if self.plays.is_over() || is_late && place > 0 {
                        break;
                    }
                    scope.spawn(move || {
                        let report = self.plays.play(&story, &story_folder(number), slot);
                        report.inspect(|report| self.take_in(number, &story, report, scope));
                    });
                }
            });
        };
        showing(|elapsed| self.progress(elapsed), play_all);
    }

    fn take_in<'s>(
        &'s self,
        number: usize,
        story: &Story,
        report: &ScenarioReport,
        scope: &'s Scope<'s, '_>,
    ) {
        let mut marked = report.clone();
        self.baseline.inspect(|baseline| baseline.mark(&mut marked));
        let causes = marked.violations().filter(|(_, one)| one.known.is_none());
        let causes = causes.filter_map(|(_, one)| one.cause.clone());
        let subject = &marked.results[0];
        let unexplained = (shows(&marked, None) && subject.excuse().is_none()).then(|| {
            (None, format!("A story breaks off: {}", subject.reason.as_deref().unwrap_or_default()))
        });
        let mut tally = locked(&self.tally);
        tally.played.push(number);
        for (finding, summary) in causes.map(|it| (Some(it.finding), it.summary)).chain(unexplained)
        {
            if !tally.found.insert(finding.clone()) {
                continue;
            }
            say("found", &format!("in story {number}: {summary}"));
            let (plays, replays, flags) = (self.plays, self.options.replays(), &self.flags);
            let pursuit = Pursuit { plays, finding, summary, story: story.clone(), replays, flags };
            scope.spawn(move || self.pursue(&pursuit));
        }
    }

    fn pursue(&self, pursuit: &Pursuit) {
        let followed = pursuit.follow().map_err(Error::doing("save a story"));
        let Some((saved, shown)) = self.plays.unless_trouble(followed) else { return };
        let Saved { steps, steps_at_first, is_shrunk, .. } = saved;
        let (file, replays) = (saved.file.clone(), saved.replays.len() as u32);
        let told =
            SavedStory { finding: None, file, steps, steps_at_first, is_shrunk, replays, shown };
        say("saved", &format!("{}: {}", told.file, told.standing()));
        locked(&self.tally).saved.push(saved);
    }

    fn progress(&self, elapsed: Duration) -> String {
        let (tally, shard) = (locked(&self.tally), self.options.shard());
        let due = (self.options.stories() + shard.count - shard.index) / shard.count;
        let (played, found) = (tally.played.len(), tally.found.len());
        let on_the_clock = self.options.time().map(|time| time.saturating_sub(elapsed));
        let left = pace(elapsed, played, due).into_iter().chain(on_the_clock).min();
        let of = if on_the_clock.is_some() { String::new() } else { format!(" of {due}") };
        let (shrinking, left) =
            (found - tally.saved.len(), time_left(left.filter(|it| !it.is_zero())));
        format!("{played}{of} stories played, {found} found, {shrinking} still shrinking{left}")
    }

    /// The numbers of the stories that were played, and those that were saved.
    pub(super) fn outcome(self) -> (Vec<usize>, Vec<Saved>) {
        let Tally { mut played, mut saved, .. } = std::mem::take(&mut *locked(&self.tally));
        played.sort_unstable();
        saved.sort_by(|a, b| a.file.cmp(&b.file));
        (played, saved)
    }
}

/// A closed stdout is no reason to lose the run.
fn say(what: &str, text: &str) {
    let _ = writeln!(io::stdout(), "{what:>12} {text}");
}
