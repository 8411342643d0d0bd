//! What runcert asks of a cell.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Installed, Isolation};
use crate::evidence::facts::Conditions;
use crate::relay::Upstream;

/// A cell's init is told it, less what only the making of the cell needs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub conditions: Conditions,
    pub installed: Installed,
    /// Where the cell's folder is made, if it is on disk.
    #[serde(skip)]
    pub temp_base: PathBuf,
    /// Folders that the cell must not see.
    #[serde(skip)]
    pub hidden: Vec<PathBuf>,
    /// Leaves the cell's folder in place afterwards.
    pub keep: bool,
    /// Builds the cell and plays nothing, to learn whether the host allows it.
    pub rehearsal: bool,
    /// Records each path that the runner looks for.
    pub lists_lookups: bool,
    /// For the one scenario that plays the steps which it is given.
    pub steps: Vec<serde_json::Value>,
    /// The live model. It holds the real key, and so is never sent to a cell.
    #[serde(skip)]
    pub upstream: Option<Arc<Upstream>>,
}

impl Job {
    /// Otherwise the cell's files are in memory, where they have a hard limit and end with it.
    pub fn is_on_disk(&self) -> bool {
        self.keep || self.conditions.isolation != Isolation::Namespaces
    }
}
