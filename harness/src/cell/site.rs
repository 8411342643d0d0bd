//! What a cell is made from. It tells nothing of a scenario, so a cell can be made before its job is known.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Isolation, Job, View};
use crate::evidence::facts::{Conditions, Sweep};

/// All that a supervisor is told.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Site {
    pub(super) view: View,
    pub(super) isolation: Isolation,
    pub(super) is_on_disk: bool,
    pub(super) temp_base: PathBuf,
    pub(super) keep: bool,
    /// How long the scenario may take.
    pub(super) seconds: f64,
}

impl Site {
    /// For `job` on the host as it is now.
    pub(super) fn of(job: &Job) -> Self {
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
            is_on_disk: job.is_on_disk(),
            temp_base: job.temp_base.clone(),
            keep: job.keep,
            seconds: f64::from(manifest.deadlines.scenario_s) * timeout_scale * recoveries as f64,
        }
    }
}
