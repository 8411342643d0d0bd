//! The flags that put a real model in place of the script.

use std::env;
use std::sync::Arc;

use clap::Args;
use runcert_harness::cell::{Isolation, Job};
use runcert_harness::evidence::facts::LiveModel;
use runcert_harness::model::{TASK, names_in_task};
use runcert_harness::relay::Upstream;
use runcert_scenarios::process_session::FOR_A_LIVE_MODEL;

use crate::Error;
use crate::catalog::Entry;

const KEY_VARIABLE: &str = "RUNCERT_MODEL_KEY";

#[derive(Args, Clone, Debug, Default)]
pub struct LiveOptions {
    /// Relay to the real model at this base URL, with the key in RUNCERT_MODEL_KEY; it plays the two main process-session scenarios
    #[arg(long, value_name = "URL", env = "RUNCERT_MODEL_URL", requires = "model")]
    pub model_url: Option<String>,
    /// The real model's name
    #[arg(long, value_name = "NAME", env = "RUNCERT_MODEL", requires = "model_url")]
    pub model: Option<String>,
    /// Your own wording of the task; it may name no tool, cursor, id, command or marker
    #[arg(long, value_name = "TEXT", env = "RUNCERT_TASK", requires = "model_url")]
    pub task: Option<String>,
}

impl LiveOptions {
    /// Keeps the scenarios that a live model can play, if one is asked for.
    pub(super) fn narrow(
        &self,
        mut entries: Vec<&'static Entry>,
    ) -> Result<Vec<&'static Entry>, Error> {
        let playable = FOR_A_LIVE_MODEL.map(|scenario| scenario.full_name());
        entries.retain(|entry| self.model_url.is_none() || playable.contains(&entry.name()));
        if entries.is_empty() && self.model_url.is_some() {
            return Err(Error::Usage(format!(
                "a live model plays only:\n  {}",
                playable.join("\n  ")
            )));
        }
        Ok(entries)
    }

    pub(super) fn apply(&self, job: &mut Job) -> Result<(), Error> {
        let (Some(url), Some(model)) = (&self.model_url, &self.model) else { return Ok(()) };
        let task = self.task.as_deref().unwrap_or(TASK);
        if let Some((kind, word)) = names_in_task(task, &job.conditions.manifest) {
            return Err(Error::Usage(format!(
                "the task names {kind} (`{word}`); state only the result to reach"
            )));
        }
        let key = env::var(KEY_VARIABLE)
            .ok()
            .map(|key| key.trim().to_owned())
            .filter(|key| !key.is_empty());
        let upstream =
            Upstream::new(url, model, key).map_err(|problem| Error::Usage(problem.to_string()))?;
        if job.conditions.isolation != Isolation::Namespaces {
            let why =
                "without them, the model could read the command lines of this machine's processes";
            return Err(Error::Usage(format!("a live model needs namespaces: {why}")));
        }
        job.conditions.live = Some(LiveModel { name: model.clone(), task: task.to_owned() });
        job.upstream = Some(Arc::new(upstream));
        Ok(())
    }
}
