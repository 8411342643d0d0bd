//! What the trace of a runner's system calls showed, and where it was killed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Point, PowerCut};

crate::facts! {
    StateChange = "state-change",
    Crashed = "crashed",
    WriteFailed = "write-failed",
    StateKept = "state-kept",
    Rewound = "rewound",
    PowerWasCut = "power-was-cut",
    RecoveryOver = "recovery-over",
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
    /// None, where the files were put back as such a kill would leave them.
    pub pids: Vec<i32>,
}

/// This one call went wrong, and the next ones work again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WriteFailed {
    pub point: Point,
    pub error: WriteError,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum WriteError {
    /// A write, or the making of a file or folder, fails.
    #[serde(rename = "ENOSPC")]
    NoSpace,
    /// A write or a sync fails.
    #[serde(rename = "EIO")]
    Io,
    /// A write stores half of its bytes, 4 kB at most, and returns that count.
    #[serde(rename = "short")]
    Short,
}

crate::display_as_serialized!(WriteError);

/// The cell's files were kept as they are here. A recovery from them follows what stands above.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StateKept {
    pub point: Point,
}

/// The files are as each of these crashes leaves them: a kill, or else a power cut. A recovery follows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rewound {
    pub crashes: Vec<(Point, Option<PowerCut>)>,
}

/// One of those crashes is a power cut.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PowerWasCut {}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RecoveryOver {}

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
