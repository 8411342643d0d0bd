//! All that the provider has, as its routes and a scenario find and change it.

use std::collections::HashMap;
use std::io;

use super::api::RunStatus;
use super::{EnvironmentState, Launcher, Plan, Run};
use crate::evidence::sha256_hex;
use crate::project::token;
use crate::provider::{Answer, ProviderCall};

pub struct State {
    pub(super) launcher: Launcher,
    salt: String,
    pub(super) environments: Vec<EnvironmentState>,
    pub(super) runs: Vec<Run>,
    /// The run that each open attachment is bound to.
    pub(super) attachments: HashMap<String, usize>,
    /// By prompt. A run without a plan goes on until it is ended.
    pub plans: HashMap<String, Plan>,
    pub offers_terminals: bool,
}

impl State {
    pub(super) fn new(launcher: Launcher) -> Self {
        Self {
            launcher,
            salt: token(16),
            environments: Vec::new(),
            runs: Vec::new(),
            attachments: HashMap::new(),
            plans: HashMap::new(),
            offers_terminals: true,
        }
    }

    /// The process that now stands behind an execution.
    pub fn run(&mut self, environment_id: &str, execution_id: &str) -> Option<&mut Run> {
        self.runs.iter_mut().rfind(|run| run.state.is(environment_id, execution_id))
    }

    /// Ends an execution's process, and starts the same program under the same ids.
    pub fn replace_process(&mut self, environment_id: &str, execution_id: &str) -> io::Result<()> {
        let run = self.run(environment_id, execution_id).ok_or(io::ErrorKind::NotFound)?;
        run.end(RunStatus::Failed)?;
        let dispatch = run.state.dispatch.clone();
        self.runs.push(Run::launch(&self.launcher, environment_id, dispatch)?);
        Ok(())
    }

    /// Known beforehand to a scenario, and to no runner.
    pub fn next_environment_id(&self, key: &str) -> String {
        let earlier =
            self.environments.iter().filter(|found| found.created_from.idempotency_key == key);
        let digest = sha256_hex(format!("{}{}{key}", self.salt, earlier.count()).as_bytes());
        format!("env-{}", &digest[..16])
    }

    pub fn destroy(&mut self, environment_id: &str) -> io::Result<()> {
        let named = self.environments.iter_mut().filter(|found| found.id == environment_id);
        named.for_each(|environment| environment.destroyed = true);
        let mut inside =
            self.runs.iter_mut().filter(|run| run.state.environment_id == environment_id);
        inside.try_for_each(|run| run.end(RunStatus::Cancelled))
    }

    pub fn end_every_run(&mut self) -> io::Result<()> {
        self.runs.iter_mut().try_for_each(|run| run.end(RunStatus::Cancelled))
    }

    pub(super) fn called_environment(
        &self,
        call: &ProviderCall,
    ) -> Result<&EnvironmentState, Answer> {
        let mut existing = self.environments.iter().filter(|found| !found.destroyed);
        let found = existing.find(|found| found.id == call.parameter("environment"));
        found.ok_or_else(|| Answer::error(404, "environment_not_found"))
    }

    pub(super) fn called_index(&self, call: &ProviderCall) -> Result<usize, Answer> {
        let environment = self.called_environment(call)?;
        let found = self
            .runs
            .iter()
            .rposition(|run| run.state.is(&environment.id, call.parameter("execution")));
        found.ok_or_else(|| Answer::error(404, "execution_not_found"))
    }

    pub(super) fn called_run(&mut self, call: &ProviderCall) -> Result<&mut Run, Answer> {
        self.called_index(call).map(|index| &mut self.runs[index])
    }
}
