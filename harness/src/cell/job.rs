//! What runcert asks of a cell.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Installed, view};
use crate::evidence::facts::{Conditions, Isolation};
use crate::relay::Upstream;

/// All that a supervisor is told.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub conditions: Conditions,
    pub installed: Installed,
    /// Where the cell's folder is made, if it is on disk.
    pub temp_base: PathBuf,
    /// Folders that the cell must not see.
    pub hidden: Vec<PathBuf>,
    /// Leaves the cell's folder in place afterwards.
    pub keep: bool,
    /// Builds the cell and plays nothing, to learn whether the host allows it.
    pub rehearsal: bool,
    /// Records each path that the runner looks for.
    pub lists_lookups: bool,
    /// For the one scenario that plays the steps which it is given.
    pub steps: Vec<serde_json::Value>,
    /// The live model. It holds the real key, and so is never sent to the supervisor.
    #[serde(skip)]
    pub upstream: Option<Arc<Upstream>>,
}

impl Job {
    /// Otherwise its files are in memory, where they have a hard limit and end with the cell.
    pub fn is_on_disk(&self) -> bool {
        self.keep || self.conditions.isolation != Isolation::Namespaces
    }

    /// Whether a user without privileges can reach all that the cell needs, with no mounts to help.
    pub fn is_within_anyones_reach(&self) -> bool {
        self.installed.view.is_within_anyones_reach()
            && self.temp_base.ancestors().all(view::open_to_others)
    }
}
