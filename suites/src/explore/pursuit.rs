//! Follows up one finding: does it repeat, how short can its story be, and how often does that show it?

use std::io;
use std::thread;

use runcert_harness::evidence::sha256_hex;
use runcert_harness::report::printable;
use runcert_scenarios::stories::Step;

use super::generate::Story;
use super::judge::{Saved, shows};
use super::plays::{Plays, Purpose};
use super::shelf;
use super::shrink::shrink;
use crate::run::invoked_as;
use crate::story_file::{StoryFile, flag_for};

/// How often a shorter story is played before it is given up, if the finding comes only sometimes.
const TRIES_IF_FLAKY: u32 = 4;

pub(super) struct Pursuit<'a> {
    pub(super) plays: &'a Plays<'a>,
    /// With none, what is pursued is that the story breaks off.
    pub(super) finding: Option<String>,
    pub(super) summary: String,
    pub(super) story: Story,
    pub(super) replays: u32,
    /// The runner's flags, without the seed.
    pub(super) flags: &'a str,
}

impl Pursuit<'_> {
    /// The file is there from the start, and gets shorter.
    pub(super) fn follow(&self) -> io::Result<(Saved, u32)> {
        let file = shelf::claim(self.plays.out, self.finding.as_deref())?;
        let command =
            format!("{} {} {}", invoked_as(), flag_for(&self.plays.out.join(&file)), self.flags);
        let save = |steps: &[Step]| self.save(&file, steps, &command);
        let mut steps = self.story.steps.clone();
        save(&steps)?;
        let is_at_first_sight = self.shows(&steps, 1);
        let repeats = is_at_first_sight || self.shows(&steps, self.replays);
        let mut tries = if is_at_first_sight { 1 } else { TRIES_IF_FLAKY };
        let (replays, shown) = loop {
            if !repeats {
                break self.replay(&steps, Purpose::Shrinking);
            }
            // The last save is checked below.
            steps = shrink(steps, |steps| self.shows(steps, tries), |steps| drop(save(steps)));
            let (replays, shown) = self.replay(&steps, Purpose::Counting);
            if shown == self.replays || tries == TRIES_IF_FLAKY {
                break (replays, shown);
            }
            tries = TRIES_IF_FLAKY;
        };
        let saved = Saved {
            finding: self.finding.clone(),
            sha256: save(&steps)?,
            steps: steps.len(),
            steps_at_first: self.story.steps.len(),
            is_shrunk: repeats && replays.len() == self.replays as usize,
            file,
            command,
            replays,
        };
        Ok((saved, shown))
    }

    fn shows(&self, steps: &[Step], tries: u32) -> bool {
        (0..tries)
            .any(|attempt| self.play(steps, Purpose::Shrinking, attempt).is_some_and(|it| it.1))
    }

    /// Gives the plays' numbers, and how many showed the finding.
    fn replay(&self, steps: &[Step], purpose: Purpose) -> (Vec<usize>, u32) {
        let played: Vec<(usize, bool)> = thread::scope(|scope| {
            let all = (0..self.replays)
                .map(|attempt| scope.spawn(move || self.play(steps, purpose, attempt)));
            Vec::from_iter(all)
                .into_iter()
                .filter_map(|it| it.join().expect("a play does not panic"))
                .collect()
        });
        (played.iter().map(|it| it.0).collect(), played.iter().filter(|it| it.1).count() as u32)
    }

    fn play(&self, steps: &[Step], purpose: Purpose, attempt: u32) -> Option<(usize, bool)> {
        let story = Story { seed: self.story.seed, steps: steps.to_vec() };
        let (number, report) = self.plays.replay(&story, purpose, attempt)?;
        Some((number, shows(&report, self.finding.as_deref())))
    }

    /// Gives the file's digest.
    fn save(&self, file: &str, steps: &[Step], command: &str) -> io::Result<String> {
        let driver = self.plays.session.manifest().driver;
        let id = self.finding.iter().map(|id| format!("id: {id}"));
        let comments =
            [self.summary.clone()].into_iter().chain(id).chain([format!("repeat: {command}")]);
        let comments = Vec::from_iter(comments.map(|line| printable(&line)));
        let text = StoryFile::new(steps.to_vec(), self.story.seed, driver).to_toml(&comments);
        shelf::replace(&self.plays.out.join(file), &text).map(|()| sha256_hex(text))
    }
}
