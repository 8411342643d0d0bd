//! The flags of `runcert explore`, and the kinds of step that they leave.

use std::num::NonZeroUsize;
use std::time::Duration;

use clap::{Arg, Args};
use runcert_harness::manifest::Manifest;
use runcert_scenarios::stories::{Family, Kind, Step, needs_of};

use crate::catalog::{Selection, Shard};
use crate::{Error, run};

const USUAL_STORIES: usize = 100;
const QUICK_STORIES: usize = 10;
/// What a report has room for.
const MOST_STORIES: usize = 50_000;
const LEAST_REPLAYS: u32 = 5;

#[derive(Args, Clone, Debug)]
#[group(id = "exploration")]
pub struct Options {
    /// How many stories to play, in all shards together [default: 100, unless --minutes is given]
    #[arg(long, value_name = "N", env = "RUNCERT_STORIES", value_parser = stories)]
    stories: Option<NonZeroUsize>,
    /// Begin no story after this long; what was found by then is still shrunk
    #[arg(long, value_name = "N", env = "RUNCERT_MINUTES", value_parser = minutes)]
    minutes: Option<Duration>,
    #[command(flatten)]
    pub run: run::Options,
}

fn stories(text: &str) -> Result<NonZeroUsize, String> {
    let count = text.parse().ok().filter(|count: &NonZeroUsize| count.get() <= MOST_STORIES);
    count.ok_or_else(|| format!("write a number from 1 to {MOST_STORIES}"))
}

fn minutes(text: &str) -> Result<Duration, &'static str> {
    let minutes = text.parse().ok().filter(|minutes: &f64| *minutes > 0.0 && *minutes <= 10_000.0);
    minutes
        .map(|it| Duration::from_secs_f64(it * 60.0))
        .ok_or("write a number above 0, up to 10000")
}

/// Says what the flags of `run` mean here.
pub fn reword(flag: Arg) -> Arg {
    let help = match flag.get_id().as_str() {
        "filters" => "Draw only on the kinds of step whose `suite::kind` contains one of these",
        "skipped" => {
            "Leave out the kinds of step whose name contains this; may be given more than once"
        }
        "suites" => {
            "Draw only on the kinds of step that belong to this suite; may be given more than once"
        }
        "quick" => "Play 10 stories",
        "shard" => {
            "Play only every Nth story, beginning with the Kth; give each shard the same --seed"
        }
        "seed" => "Seeds the stories; secrets are always fresh [default: random]",
        "repeat" => "Play each shrunk story N times, and at least 5, to see how well it repeats",
        "out" => {
            "Where the reports, the evidence and the stories go [default: runcert-out/RUNNER-explore]"
        }
        "story" | "sweep_points" | "crash_point" | "model_url" | "model" | "task" => {
            return flag.hide(true);
        }
        _ => return flag,
    };
    flag.help(help)
}

impl Options {
    pub(super) fn refuse_what_only_a_run_takes(&self) -> Result<(), Error> {
        let problem = match (&self.run.story, &self.run.runner.live.model_url) {
            (Some(_), _) => "a story file is played by `runcert run --story`",
            (_, Some(_)) => "a live model cannot be held to a story; leave out --model-url",
            _ => return Ok(()),
        };
        Err(Error::Usage(problem.to_owned()))
    }

    /// In all shards together.
    pub(super) fn stories(&self) -> usize {
        match (self.stories, self.minutes) {
            (Some(count), _) => count.get(),
            _ if self.run.selection.quick => QUICK_STORIES,
            (None, Some(_)) => MOST_STORIES,
            (None, None) => USUAL_STORIES,
        }
    }

    pub(super) fn time(&self) -> Option<Duration> {
        self.minutes
    }

    pub(super) fn shard(&self) -> Shard {
        self.run.selection.shard.unwrap_or(Shard { index: 1, count: 1 })
    }

    pub(super) fn replays(&self) -> u32 {
        self.run.repeat.get().max(LEAST_REPLAYS)
    }

    /// The flags that, with the runner's, make up the same stories again.
    pub(super) fn flags(&self, stories: usize) -> String {
        let (Selection { filters, skipped, suites, .. }, stories) =
            (&self.run.selection, stories.to_string());
        let Shard { index, count } = self.shard();
        let shard = Vec::from_iter((count > 1).then(|| format!("{index}/{count}")));
        let named = [("--suite", suites), ("--skip", skipped), ("--shard", &shard)];
        let named =
            named.into_iter().flat_map(|(flag, all)| all.iter().flat_map(move |one| [flag, one]));
        let words = filters.iter().map(String::as_str).chain(named).chain(["--stories", &stories]);
        shlex::try_join(words).unwrap_or_default()
    }

    /// Those that are selected and that the manifest supports. Commands, answers and resumes stay
    /// unless they are skipped, since few of the others can do without.
    pub(super) fn kinds(&self, manifest: &Manifest) -> Result<Vec<Kind>, Error> {
        let Selection { filters, skipped, suites, .. } = &self.run.selection;
        let name = |kind: &Kind| format!("{}::{}", kind.family.suite(), kind.name);
        let mut kinds = Kind::all();
        let fits_none = |word: &&String| kinds.iter().all(|kind| !name(kind).contains(*word));
        let is_no_suite = |suite: &&String| kinds.iter().all(|kind| kind.family.suite() != *suite);
        if let Some(word) =
            filters.iter().chain(skipped).find(fits_none).or(suites.iter().find(is_no_suite))
        {
            let all = Vec::from_iter(kinds.iter().map(name)).join("\n  ");
            return Err(Error::Usage(format!("`{word}` fits no kind of step; they are:\n  {all}")));
        }
        let is_chosen = |kind: &Kind| {
            (filters.is_empty() || filters.iter().any(|word| name(kind).contains(word)))
                && (suites.is_empty() || suites.iter().any(|suite| suite == kind.family.suite()))
        };
        kinds.retain(|kind| {
            let needs = needs_of(std::slice::from_ref(&kind.sample));
            manifest.obstacle(manifest.driver, &needs).is_none()
                && !skipped.iter().any(|word| !word.is_empty() && name(kind).contains(word))
        });
        let can_begin = |kind: &Kind| matches!(kind.sample, Step::Run { .. } | Step::Answer {});
        let has_any = kinds.iter().any(is_chosen);
        kinds.retain(|kind| kind.family == Family::Backbone || is_chosen(kind));
        if !has_any || !kinds.iter().any(|kind| kind.family == Family::Backbone && can_begin(kind))
        {
            let why = manifest.obstacle(manifest.driver, &needs_of(&[Step::Answer {}]));
            let why = why.unwrap_or("it supports none of the selected kinds of step".to_owned());
            return Err(Error::Usage(format!("no story can be played on this runner: {why}")));
        }
        Ok(kinds)
    }
}
