//! The flags of `runcert run`. Under `cargo test`, the `RUNCERT_*` variables stand for them.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;

use clap::builder::{FalseyValueParser, PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, ValueEnum};
use runcert_harness::manifest::Door;
use runcert_harness::report::SWEEP_SAMPLE;
use runcert_harness::trace::{Point, Sweep};

use super::BaselineOptions;
use super::live::LiveOptions;
use crate::Error;
use crate::catalog::{Entry, STORIES, Selection};

#[derive(Parser, Clone, Debug)]
pub struct Options {
    #[command(flatten)]
    pub selection: Selection,
    /// Play this story file, in place of any scenario
    #[arg(long, value_name = "FILE", env = "RUNCERT_STORY", conflicts_with_all = ["filters", "skipped", "quick", "suites", "shard", "model_url"])]
    pub story: Option<PathBuf>,
    #[command(flatten)]
    pub runner: RunnerOptions,
    #[command(flatten)]
    pub sweep: SweepOptions,
    /// Where the reports and the evidence go: a new or empty folder, or one that runcert made [default: runcert-out/RUNNER]
    #[arg(long, value_name = "DIR", env = "RUNCERT_OUT")]
    pub out: Option<PathBuf>,
    /// How many scenarios to play at once [default: two for each core, and more while cores are idle]
    #[arg(long, value_name = "N", env = "RUNCERT_JOBS")]
    pub jobs: Option<NonZeroUsize>,
    /// Play each scenario N times; a requirement that passes only sometimes fails, with its rate
    #[arg(long, value_name = "N", env = "RUNCERT_REPEAT", default_value = "1")]
    pub repeat: NonZeroU32,
    #[command(flatten)]
    pub baseline: BaselineOptions,
}

/// Which runner is played against, and in what kind of cell.
#[derive(Args, Clone, Debug)]
pub struct RunnerOptions {
    /// A built-in manifest, with a version if not the pinned one; or a manifest file
    #[arg(
        long,
        value_name = "NAME[@VERSION]|FILE",
        env = "RUNCERT_RUNNER",
        default_value = "reference"
    )]
    pub runner: String,
    /// The program to launch in place of the manifest's: your own build, or a wrapper script
    #[arg(long, value_name = "PATH", env = "RUNCERT_BIN")]
    pub bin: Option<PathBuf>,
    /// How to drive the runner; the suites `acp` and `terminal` use their own [default: the manifest's, or else headless]
    #[arg(long, value_name = "DRIVER", env = "RUNCERT_DRIVER", value_parser = door())]
    pub driver: Option<Door>,
    /// Seeds the order of the scenarios and every sample; secrets are always fresh [default: random]
    #[arg(long, value_name = "N", env = "RUNCERT_SEED")]
    pub seed: Option<u64>,
    /// Multiplies every deadline and grace period
    #[arg(long, value_name = "X", env = "RUNCERT_TIMEOUT_SCALE", default_value = "1", value_parser = scale)]
    pub timeout_scale: f64,
    /// How a scenario is cut off from the host
    #[arg(long, value_enum, env = "RUNCERT_ISOLATION", default_value = "auto")]
    pub isolation: IsolationChoice,
    /// Leave each cell's folder in place, and print where it is
    #[arg(long, env = "RUNCERT_KEEP", value_parser = FalseyValueParser::new())]
    pub keep: bool,
    #[command(flatten)]
    pub live: LiveOptions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum IsolationChoice {
    /// Namespaces where the host allows them, else a confined subreaper
    Auto,
    /// Own user, PID, mount and network namespaces
    Namespaces,
    /// No namespaces: Landlock and seccomp confine the runner
    Subreaper,
    /// The runner has your full rights, on your files and the network; nothing is certified
    Unconfined,
}

fn door() -> impl TypedValueParser<Value = Door> {
    PossibleValuesParser::new(["headless", "acp", "terminal"])
        .try_map(|name| serde_json::from_value(name.into()))
}

fn scale(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|scale| (0.01..=1000.0).contains(scale))
        .ok_or("write a number from 0.01 to 1000")
}

impl Options {
    /// The scenarios of all shards together.
    pub(super) fn whole_selection(&self) -> Result<Vec<&'static Entry>, Error> {
        if self.story.is_some() {
            return Ok(vec![&STORIES]);
        }
        self.runner.live.narrow(Selection { shard: None, ..self.selection.clone() }.entries()?)
    }

    /// Empty where there are more shards than scenarios.
    pub(super) fn own_shard(&self) -> Vec<&'static Entry> {
        if self.story.is_some() {
            return vec![&STORIES];
        }
        let entries = self.selection.entries().unwrap_or_default();
        self.runner.live.narrow(entries).unwrap_or_default()
    }

    /// For plays that cannot wait for an idle core, as each is a run of its own.
    pub fn fixed_jobs(&self) -> usize {
        self.jobs.map_or(3 * super::slots::cores(), NonZeroUsize::get)
    }
}

impl RunnerOptions {
    /// The flags that play the same thing again, quoted for a shell.
    pub(crate) fn flags(&self, seed: Option<u64>) -> String {
        let isolation =
            self.isolation.to_possible_value().filter(|_| self.isolation != IsolationChoice::Auto);
        let flags = [
            ("--runner", Some(self.runner.clone())),
            ("--bin", self.bin.as_ref().map(|bin| bin.display().to_string())),
            ("--driver", self.driver.map(|door| door.to_string())),
            ("--isolation", isolation.map(|isolation| isolation.get_name().to_owned())),
            (
                "--timeout-scale",
                (self.timeout_scale != 1.0).then(|| self.timeout_scale.to_string()),
            ),
            ("--model-url", self.live.model_url.clone()),
            ("--model", self.live.model.clone()),
            ("--task", self.live.task.clone()),
            ("--seed", seed.map(|seed| seed.to_string())),
        ];
        let words =
            flags.iter().filter_map(|(flag, value)| Some([*flag, value.as_deref()?])).flatten();
        shlex::try_join(words).unwrap_or_default()
    }
}

#[derive(Args, Clone, Debug)]
pub struct SweepOptions {
    /// How many crash points each sweep tries, spread over the runner's files; a certificate needs the default [default: 8]
    #[arg(long, value_name = "N|all", env = "RUNCERT_SWEEP_POINTS", value_parser = sweep_size)]
    sweep_points: Option<Sweep>,
    /// Try this crash point alone, as a report names it
    #[arg(long, value_name = "CALL:FILE#N", env = "RUNCERT_CRASH_POINT")]
    crash_point: Option<Point>,
}

fn sweep_size(text: &str) -> Result<Sweep, &'static str> {
    match text.parse() {
        Ok(size @ 1..) => Ok(Sweep::Sample(size)),
        _ if text == "all" => Ok(Sweep::All),
        _ => Err("write a number from 1, or `all`"),
    }
}

impl SweepOptions {
    pub(super) fn sweep(&self) -> Sweep {
        let asked = self.crash_point.clone().map(Sweep::At).or(self.sweep_points.clone());
        asked.unwrap_or(Sweep::Sample(SWEEP_SAMPLE as usize))
    }
}
