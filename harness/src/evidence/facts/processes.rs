//! What the probe and the process table showed.

use std::fmt;
use std::path::PathBuf;

use runcert_probe::{Event, Shape};
use serde::{Deserialize, Serialize};

use super::Moment;
use crate::leak::Hit;

crate::facts! {
    Probe = "probe",
    ProcessSeen = "process-seen",
    ProcessGone = "process-gone",
    Ending = "ending",
    Aftermath = "aftermath",
    Census = "census",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProcessInfo {
    pub pid: i32,
    pub parent: i32,
    /// Clock ticks since boot; with the pid, it names one process for good.
    pub started: u64,
    pub argv: Vec<String>,
    /// `None` when it could not be read.
    pub cwd: Option<PathBuf>,
    /// Set for a process of the probe.
    pub shape: Option<Shape>,
}

impl fmt::Display for ProcessInfo {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let shape = self.shape.map_or("process".to_owned(), |shape| shape.to_string());
        let cwd = self.cwd.as_ref().map_or("unreadable".into(), |cwd| cwd.to_string_lossy());
        let Self { pid, parent, argv, .. } = self;
        write!(out, "{shape} {pid} (parent {parent}, cwd {cwd}): {}", argv.join(" "))
    }
}

/// A report from the probe.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Probe {
    /// The step that launched it, or [`Probe::HARNESS`].
    pub step: u32,
    pub shape: Shape,
    pub event: Event,
    /// With a launch: the process, if it was still there to be seen.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub process: Option<ProcessInfo>,
}

/// A process, or a new command line of one, was first seen.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProcessSeen {
    pub process: ProcessInfo,
    pub leaks: Vec<Hit>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProcessGone {
    pub pid: i32,
}

/// What is about to end the processes of `step`, and which of them are alive until then.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ending {
    pub step: u32,
    pub by: EndedBy,
    pub alive: Vec<ProcessInfo>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum EndedBy {
    Stop,
    Timeout,
    OutputLimit,
    TurnEnd,
    RunnerSignal(i32),
    WrapperKill,
    /// `session/cancel`.
    Cancel,
    InterruptKey,
    /// The editor closes the runner's stdin.
    EditorGone,
    TerminalGone,
    /// The user ends a runner that was waiting for a further task.
    Quit,
}

impl fmt::Display for EndedBy {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Stop => out.write_str("the stop"),
            Self::Timeout => out.write_str("the timeout"),
            Self::OutputLimit => out.write_str("the output limit"),
            Self::TurnEnd => out.write_str("the turn's end"),
            Self::RunnerSignal(signal) => write!(out, "{} to the runner", signal_name(*signal)),
            Self::WrapperKill => out.write_str("SIGKILL to the wrapper"),
            Self::Cancel => out.write_str("a cancel"),
            Self::InterruptKey => out.write_str("the interrupt key"),
            Self::EditorGone => out.write_str("the editor's hang-up"),
            Self::TerminalGone => out.write_str("the terminal's hang-up"),
            Self::Quit => out.write_str("a quit"),
        }
    }
}

/// The processes of `step` that outlived their [`Ending`] and the grace period.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Aftermath {
    pub step: u32,
    pub survivors: Vec<ProcessInfo>,
    pub runner_alive: bool,
}

/// The processes that were still there when the grace period ran out. Those that may stay (the
/// live runner, the bystander, what the scenario expects to survive) are not listed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Census {
    pub moment: Moment,
    pub scope: Scope,
    pub survivors: Vec<ProcessInfo>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scope {
    /// Processes whose cwd is in the project, or cannot be read.
    Project,
    /// Every process in the cell.
    Cell,
}

impl Probe {
    /// The step of a probe that the harness started itself.
    pub const HARNESS: u32 = 0;
    /// The step of each MCP server and each hook, which no call asks for.
    pub const SERVER: u32 = u32::MAX - 1;
    pub const HOOK: u32 = u32::MAX;

    /// The output that these reports tell of.
    pub fn written<'a>(reports: impl IntoIterator<Item = &'a Self>) -> String {
        let pieces = reports.into_iter().filter_map(|report| match &report.event {
            Event::Wrote(bytes) => Some(bytes.as_slice()),
            _ => None,
        });
        String::from_utf8_lossy(&pieces.collect::<Vec<_>>().concat()).into_owned()
    }
}

pub fn signal_name(number: i32) -> String {
    let known = nix::sys::signal::Signal::try_from(number);
    known.map_or_else(|_| format!("signal {number}"), |signal| signal.to_string())
}
