//! What an exploration covered, and the story that it saved for each finding.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::wording::{count_of, list};

/// The scenario under which all stories are reported. What one run of it lacks, the next may show.
pub const STORIES: &str = "explore::stories";
const UNPLAYED_SHOWN: usize = 6;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Exploration {
    /// How many were made up and played. The plays that shrank one are not counted.
    pub stories: u64,
    /// Those of them that the runner did not get through.
    pub broke_off: u64,
    /// Each kind of step that could be drawn, and how often it was played.
    pub steps: BTreeMap<String, u64>,
    /// For each kind, those that were played after it in some story.
    pub pairs: BTreeMap<String, BTreeSet<String>>,
    pub saved: Vec<SavedStory>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SavedStory {
    /// Absent for a story that breaks off with no finding to say why.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finding: Option<String>,
    /// Relative to the output folder.
    pub file: String,
    pub steps: usize,
    /// Of the story that showed it first.
    pub steps_at_first: usize,
    /// No step can be dropped. It is false if the finding does not repeat, or the run was interrupted.
    pub is_shrunk: bool,
    /// How often the file was played again.
    pub replays: u32,
    /// How many of those plays showed the finding.
    pub shown: u32,
}

impl Exploration {
    /// Counts the kinds of step that one story came to play.
    pub fn add(&mut self, kinds: &[String], broke_off: bool) {
        self.stories += 1;
        self.broke_off += u64::from(broke_off);
        for (place, kind) in kinds.iter().enumerate() {
            *self.steps.entry(kind.clone()).or_default() += 1;
            self.pairs.entry(kind.clone()).or_default().extend(kinds[place + 1..].iter().cloned());
        }
    }

    pub(super) fn absorb_shard(&mut self, shard: Self) {
        self.stories = self.stories.saturating_add(shard.stories);
        self.broke_off = self.broke_off.saturating_add(shard.broke_off);
        for (kind, count) in shard.steps {
            let own = self.steps.entry(kind).or_default();
            *own = own.saturating_add(count);
        }
        for (kind, later) in shard.pairs {
            self.pairs.entry(kind).or_default().extend(later);
        }
        self.saved.extend(shard.saved);
    }

    /// The shortest that was seen to repeat, if any was.
    pub(super) fn story_of(&self, finding: &str) -> Option<&SavedStory> {
        let own = self.saved.iter().filter(|story| story.finding.as_deref() == Some(finding));
        own.min_by_key(|story| (story.shown == 0, story.steps))
    }

    pub(super) fn summary(&self) -> String {
        let unplayed = Vec::from_iter(self.steps.iter().filter(|it| *it.1 == 0).map(|it| it.0));
        let (kinds, stories) =
            (self.steps.len(), count_of(self.stories as usize, "story", "stories"));
        let steps = self.steps.values().fold(0_u64, |sum, count| sum.saturating_add(*count));
        let pairs: usize = self.pairs.values().map(BTreeSet::len).sum();
        let mut text = format!(
            "explored {stories}, of which {} broke off: {steps} steps covered {} of {kinds} kinds of step, and {pairs} of {} pairs of kinds",
            self.broke_off,
            kinds - unplayed.len(),
            kinds * kinds,
        );
        if (1..=UNPLAYED_SHOWN).contains(&unplayed.len()) {
            text += &format!("; never played: {}", list(unplayed));
        }
        text
    }
}

impl SavedStory {
    /// How short it is, and how well it repeats.
    pub fn standing(&self) -> String {
        let Self { steps_at_first, replays, shown, .. } = self;
        let steps = count_of(self.steps, "step", "steps");
        let size = match self.is_shrunk {
            true => format!("{steps}, shrunk from {steps_at_first}"),
            false => format!("{steps}, not fully shrunk"),
        };
        match shown {
            _ if *replays == 0 => format!("{size}; it was not played again"),
            0 => format!("{size}; it does not repeat: seen once, and in 0 of {replays} replays"),
            _ if shown < replays => {
                format!("{size}; it repeats only sometimes: in {shown} of {replays} replays")
            }
            _ => format!("{size}; it showed in {shown} of {replays} replays"),
        }
    }
}
