//! From the evidence of an exploration to its one scenario in the report.

use std::collections::HashMap;
use std::path::Path;

use runcert_harness::evidence::facts::{Halt, ResultDue};
use runcert_harness::evidence::{Evidence, EvidenceError};
use runcert_harness::report::{
    Exploration, Report, STORIES, SavedStory, ScenarioReport, is_always_listed, printable,
};
use runcert_harness::verdict::{Verdict, Violation};
use runcert_scenarios::stories::StoryStep;
use serde::{Deserialize, Serialize};

use crate::judge::{RunRecord, judge_seen};

/// What an exploration played, as its run's record has it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Explored {
    pub(super) kinds: Vec<String>,
    /// The numbers of the stories that were played to their end.
    pub(super) stories: Vec<usize>,
    /// It makes them up and plays them again.
    pub(super) command: String,
    pub(super) saved: Vec<Saved>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Saved {
    pub(super) finding: Option<String>,
    pub(super) file: String,
    /// Of the file, by which a later exploration knows that no one has edited it.
    pub(super) sha256: String,
    pub(super) command: String,
    pub(super) steps: usize,
    pub(super) steps_at_first: usize,
    pub(super) is_shrunk: bool,
    /// The numbers of the plays of that file.
    pub(super) replays: Vec<usize>,
}

const REPLAYS: &str = "evidence/explore/replays";

pub(super) fn story_folder(number: usize) -> String {
    format!("evidence/explore/stories/{number:04}")
}

pub(super) fn replay_folder(number: usize) -> String {
    format!("{REPLAYS}/{number:04}")
}

/// The count, in a story's own report, of the steps that it came to. The kind of each follows it.
const STEP: &str = "step.";
const BROKE_OFF: &str = "stories.broke_off";

/// Of a story that broke off, only the subject is inconclusive, and only if no failure says why.
pub(super) fn judge_story(
    out: &Path,
    run: &RunRecord,
    folder: &str,
) -> Result<ScenarioReport, EvidenceError> {
    let seen = Evidence::open(&out.join(folder))?;
    let mut story = judge_seen(out, run, STORIES, folder, &seen)?;
    story.evidence.retain(|file, _| is_always_listed(file));
    let halt = seen.first::<Halt>().ok().flatten().map(|halt| format!("{folder}/{}", halt.place()));
    let is_explained = story.violations().any(|(_, one)| Some(&one.evidence) == halt.as_ref())
        || seen.matching(|due: &ResultDue| due.missing.is_some()).is_ok_and(|all| !all.is_empty());
    let broke_off = seen.story_is_whole().is_err() && story.skipped.is_none();
    let left_open = story.results.iter_mut().skip(usize::from(!is_explained)).filter(|_| broke_off);
    for result in left_open.filter(|result| result.verdict == Verdict::Inconclusive) {
        result.verdict = Verdict::Unsupported;
    }
    for played in seen.all::<StoryStep>().unwrap_or_default() {
        story.counts.insert(format!("{STEP}{:03} {}", played.number, played.step.kind()), 1);
    }
    story.counts.insert(ScenarioReport::STORIES_PLAYED.to_owned(), 1);
    story.counts.insert(BROKE_OFF.to_owned(), broke_off.into());
    Ok(story)
}

/// With no `finding`: whether the story broke off unexplained.
pub(super) fn shows(story: &ScenarioReport, finding: Option<&str>) -> bool {
    match finding {
        None => story.results[0].verdict == Verdict::Inconclusive,
        Some(id) => story.violations().any(|(_, one)| is_of(one, id)),
    }
}

fn is_of(violation: &Violation, finding: &str) -> bool {
    violation.cause.as_ref().is_some_and(|cause| cause.finding == finding)
}

impl Explored {
    /// `judged` has the stories that were judged already, by their folders.
    pub(crate) fn judge(
        &self,
        out: &Path,
        run: &RunRecord,
        mut judged: HashMap<String, ScenarioReport>,
        report: &mut Report,
    ) -> Result<(), EvidenceError> {
        let kinds = self.kinds.iter().map(|kind| (printable(kind), 0)).collect();
        let (mut covered, mut whole) =
            (Exploration { steps: kinds, ..Exploration::default() }, None);
        // A finding is shown by its shortest story, so the replays come first.
        for saved in &self.saved {
            let (finding, mut shown) = (saved.finding.as_deref(), 0);
            for folder in saved.replays.iter().map(|number| replay_folder(*number)) {
                let replay = judged.get(&folder).cloned();
                let mut replay = replay.map_or_else(|| judge_story(out, run, &folder), Ok)?;
                shown += u32::from(shows(&replay, finding));
                keep_only(&mut replay, finding);
                absorb(&mut whole, replay);
            }
            covered.saved.push(SavedStory {
                finding: finding.map(printable),
                file: printable(&saved.file),
                steps: saved.steps,
                steps_at_first: saved.steps_at_first,
                is_shrunk: saved.is_shrunk,
                replays: saved.replays.len() as u32,
                shown,
            });
        }
        for folder in self.stories.iter().map(|number| story_folder(*number)) {
            let mut story =
                judged.remove(&folder).map_or_else(|| judge_story(out, run, &folder), Ok)?;
            let steps = story.counts.extract_if(.., |name, _| name.starts_with(STEP));
            let kinds = Vec::from_iter(
                steps.filter_map(|(name, _)| Some(name.split_once(' ')?.1.to_owned())),
            );
            covered.add(
                if story.skipped.is_some() { &[] } else { &kinds },
                story.counts[BROKE_OFF] > 0,
            );
            absorb(&mut whole, story);
        }
        report.exploration = Some(covered);
        report.scenarios.extend(whole.map(|whole| self.with_commands(whole)));
        Ok(())
    }

    fn with_commands(&self, mut whole: ScenarioReport) -> ScenarioReport {
        whole.results.sort_by_key(|result| {
            crate::catalog::STORIES.requirements().position(|due| due.id == result.requirement)
        });
        let saved =
            |finding: Option<&String>| self.saved.iter().find(|it| it.finding.as_ref() == finding);
        let unexplained = saved(None).filter(|_| shows(&whole, None));
        whole.command = printable(unexplained.map_or(&self.command, |saved| &saved.command));
        for result in &mut whole.results {
            Violation::thin_out(&mut result.violations, 0);
            for violation in &mut result.violations {
                let own = violation.cause.as_ref().and_then(|cause| saved(Some(&cause.finding)));
                violation.command =
                    Some(printable(own.map_or(&self.command, |saved| &saved.command)));
            }
        }
        whole
    }
}

/// A replay counts for the finding that it was made for, and for nothing else.
fn keep_only(replay: &mut ScenarioReport, finding: Option<&str>) {
    replay.counts.clear();
    for result in &mut replay.results {
        result.violations.retain(|one| finding.is_some_and(|id| is_of(one, id)));
    }
    replay.results.retain(|result| !result.violations.is_empty());
}

fn absorb(whole: &mut Option<ScenarioReport>, mut story: ScenarioReport) {
    let Some(whole) = whole else { return *whole = Some(story) };
    // The timeline is that of the first story that fails.
    if story.violations().next().is_some() && whole.violations().next().is_none() {
        whole.timeline = std::mem::take(&mut story.timeline);
    } else {
        story.leave_the_timeline();
    }
    whole.duration_ms += story.duration_ms;
    whole.evidence.append(&mut story.evidence);
    whole.inert &= story.inert;
    whole.skipped = whole.skipped.take().and(story.skipped);
    whole.barred_by_host = whole.skipped.is_some() && story.barred_by_host;
    whole.absorb_story(story.results, &story.counts);
}
