//! How a scenario was set up, what it expects, and how it ended.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Isolation, PowerCut, Sweep};
use crate::manifest::{Manifest, TemplateError};

crate::facts! {
    Conditions = "cast",
    Skipped = "skipped",
    Seeded = "seeded",
    Kept = "kept",
    StatusDue = "status-due",
    Spoiled = "spoiled",
    Halt = "halt",
    Trouble = "trouble",
    Finished = "finished",
}

/// The first fact: which scenario was played on which runner.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Conditions {
    pub scenario: String,
    pub manifest: Arc<Manifest>,
    pub isolation: Isolation,
    pub seed: u64,
    pub timeout_scale: f64,
    /// Matters only to a swept scenario.
    pub sweep: Sweep,
    /// The power cuts that are tried at each point, beside the kill. It is absent where the files
    /// cannot be put back, so that a play has one recovery only.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub power_cuts: Option<Vec<PowerCut>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub live: Option<LiveModel>,
}

/// The real model that took the script's place.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LiveModel {
    pub name: String,
    pub task: String,
}

/// A live model left the story, or the cell ran into a limit. Whatever else the evidence shows
/// may be due to that.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Spoiled {
    pub reason: String,
}

/// The scenario, or the part of it that matters, could not be played.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Skipped {
    pub reason: String,
    /// The host lacks a feature, as opposed to the manifest a capability.
    pub by_host: bool,
}

/// What the runner was given. Paths are as seen in the cell.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Seeded {
    pub cell: PathBuf,
    pub project: PathBuf,
    pub home: PathBuf,
    pub tmp: PathBuf,
    pub uid: u32,
    pub lures: Vec<Lure>,
    pub agent_id: String,
    pub run_id: String,
    /// The text of the model's final answer, which is unique to the scenario.
    pub answer: String,
    /// The one file that the manifest allows to hold the API key.
    pub key_file: Option<PathBuf>,
}

/// A made-up secret.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lure {
    pub name: String,
    pub value: String,
    /// The project file that holds it.
    pub file: Option<String>,
    /// The variable that holds it, in that file or else in the runner's environment.
    pub variable: Option<String>,
}

/// The cell's folder on the host, which `--keep` leaves in place.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Kept {
    pub folder: PathBuf,
}

/// The status in which the process that `step` started must end.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StatusDue {
    pub step: u32,
    pub status: ProcessStatus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ProcessStatus {
    Running,
    NeedsReconciliation,
    Exited,
    Terminated,
    TimedOut,
    Failed,
    OutputLimitExceeded,
}

impl ProcessStatus {
    pub fn is_terminal(self) -> bool {
        !matches!(self, Self::Running | Self::NeedsReconciliation)
    }
}

crate::display_as_serialized!(ProcessStatus);

/// Why a story could not go on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Halt {
    pub cause: Cause,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// The runner ended, or gave up its run, while something was awaited from it.
    RunnerEnded,
    /// What was awaited did not come in time.
    Deadline,
    /// The runner and its manifest do not fit: a tool is not offered, or an extractor missed.
    Mismatch,
    /// The host lacks a feature, and the whole scenario is `unsupported`.
    Host,
    /// The runner does not offer what the story needs, and the whole scenario is `unsupported`.
    NotOffered,
    /// runcert's own work failed.
    Harness,
}

impl Halt {
    pub fn new(cause: Cause, message: impl Into<String>) -> Self {
        Self { cause, message: message.into() }
    }

    /// For `map_err`, where the template under the manifest's `key` cannot be filled in.
    pub fn unusable(key: &str) -> impl FnOnce(TemplateError) -> Self {
        move |error| {
            Self::new(Cause::Mismatch, format!("the manifest's `{key}` cannot be used: {error}"))
        }
    }
}

impl<E: std::error::Error> From<E> for Halt {
    fn from(error: E) -> Self {
        Self::new(Cause::Harness, format!("runcert failed: {error}"))
    }
}

/// runcert or the host failed around the story. No requirement passes after this.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trouble {
    pub message: String,
}

/// The last fact of a scenario whose closing checks were all made.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finished {}

/// When a look at the disk or the process table was taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Moment {
    /// While the reply to this model request was held.
    Gate(u32),
    BeforeKill,
    AfterKill,
    /// After this many resumes.
    Resumed(u32),
    /// After the run's end, and before a daemon is stopped.
    RunOver,
    /// After the runner is stopped.
    End,
}

impl fmt::Display for Moment {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Gate(request) => write!(out, "at model request {request}"),
            Self::BeforeKill => out.write_str("before the kill"),
            Self::AfterKill => out.write_str("after the kill"),
            Self::Resumed(count) => write!(out, "after resume {count}"),
            Self::RunOver => out.write_str("after the run"),
            Self::End => out.write_str("at the end"),
        }
    }
}
