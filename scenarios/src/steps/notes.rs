//! What one step leaves for a later one.

use std::path::PathBuf;
use std::process::Child;
use std::time::{Duration, Instant};

use runcert_harness::cell::Process;
use runcert_harness::evidence::facts::{ToolCall, Usage, Varied};
use runcert_harness::watch::{FullDisk, TreeMemory};

use super::facts::SessionKept;
use super::files::Desk;
use super::neighbour::Neighbour;
use super::rewind::Rewinder;
use super::worktree::Worktrees;
use super::{Crash, children};

pub(super) struct Notes {
    pub(super) began: Instant,
    /// What the story had taken when the launch was last changed.
    pub(super) pace: Duration,
    /// What the seed chose, while the text is plain.
    pub(super) drawn: Option<Varied>,
    pub(super) measured: Option<Usage>,
    pub(super) memory: Option<TreeMemory>,
    /// A process has outlived a launch of the runner and the grace period.
    pub(super) has_stayers: bool,
    pub(super) state: Vec<StateFile>,
    /// What the answer that was given last makes owed.
    pub(super) receipt: Option<SessionKept>,
    pub(super) aim: Option<Crash>,
    pub(super) rewinder: Option<Rewinder>,
    pub(super) disk: Option<FullDisk>,
    pub(super) neighbour: Option<Neighbour>,
    /// The bystander that has the killed runner's pid.
    pub(super) heir: Option<(Child, Process)>,
    /// The calls that `order` has made in this session.
    pub(super) ordered: Vec<ToolCall>,
    pub(super) desk: Desk,
    pub(super) child: Option<children::Child>,
    pub(super) worktrees: Worktrees,
}

#[derive(PartialEq)]
pub(super) struct StateFile {
    pub(super) name: String,
    pub(super) path: PathBuf,
    pub(super) length: u64,
}

impl Notes {
    pub(super) fn new() -> Self {
        let (drawn, measured, state, aim, disk, neighbour, heir, ordered, desk, child, worktrees) =
            Default::default();
        let (began, pace, memory, has_stayers) = (Instant::now(), Duration::ZERO, None, false);
        Self {
            began,
            pace,
            drawn,
            measured,
            memory,
            has_stayers,
            state,
            receipt: None,
            aim,
            rewinder: None,
            disk,
            neighbour,
            heir,
            ordered,
            desk,
            child,
            worktrees,
        }
    }
}
