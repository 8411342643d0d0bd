//! What the trace of a runner's system calls showed, and where it was killed.

use serde::{Deserialize, Serialize};

use super::Point;

crate::facts! {
    StateChange = "state-change",
    Crashed = "crashed",
    PointMissed = "point-missed",
    FurtherTask = "further-task",
    DiskFilled = "disk-filled",
    WriteDenied = "write-denied",
    DiskFreed = "disk-freed",
}

/// The runner made this call on its durable state.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StateChange {
    pub point: Point,
}

/// The process that was about to make this call got SIGKILL, with those that it descends from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Crashed {
    pub point: Point,
    /// The file's real name.
    pub file: String,
    pub pids: Vec<i32>,
}

/// The story came to its end, and the runner never made this call.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PointMissed {
    pub point: Point,
}

/// The runner is handed another task, whose records belong to the scenario too.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FurtherTask {
    pub run_id: String,
}

/// From here on, writes to the runner's state fail with `ENOSPC`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DiskFilled {}

/// The first write to this file since the disk filled.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WriteDenied {
    pub file: String,
    /// How many of its bytes still fitted.
    pub written: u16,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DiskFreed {}
