//! What a cell is made from. It tells nothing of a scenario, so a cell can be made before its job is known.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Isolation, Job, View, view};
use crate::evidence::facts::{Conditions, Sweep};

/// All that a supervisor is told.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Site {
    pub(super) view: View,
    pub(super) isolation: Isolation,
    pub(super) temp_base: PathBuf,
    pub(super) keep: bool,
    /// How long the scenario may take.
    pub(super) seconds: f64,
}

impl Site {
    /// For `job` on the host as it is now.
    pub fn of(job: &Job) -> Self {
        let Conditions { manifest, isolation, timeout_scale, sweep, power_cuts, .. } =
            &job.conditions;
        // Each recovery has the time of a scenario.
        let points = if let Sweep::Replay(points) = sweep { points.len() } else { 1 };
        let recoveries = points * (1 + power_cuts.as_ref().map_or(0, Vec::len));
        let mut view = job.installed.view.clone();
        job.hidden.iter().for_each(|folder| view.hide(folder));
        view.hide_bound_sockets();
        Self {
            view,
            isolation: *isolation,
            temp_base: job.temp_base.clone(),
            keep: job.keep,
            seconds: f64::from(manifest.deadlines.scenario_s) * timeout_scale * recoveries as f64,
        }
    }

    /// Otherwise its files are in memory, where they have a hard limit and end with the cell.
    pub fn is_on_disk(&self) -> bool {
        self.keep || self.isolation != Isolation::Namespaces
    }

    /// Whether a user without privileges can reach all that the cell needs, with no mounts to help.
    pub fn is_within_anyones_reach(&self) -> bool {
        self.view.is_within_anyones_reach() && self.temp_base.ancestors().all(view::open_to_others)
    }
}
