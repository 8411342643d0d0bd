//! What a story does to runs and their environments at the provider, past the runner.

use std::io;

use runcert_harness::provider::ProviderCall;
use runcert_harness::provider::retained::Run;

use super::prelude::*;

impl Rig<'_> {
    pub fn at<T>(&self, run: &ControlRef, act: impl FnOnce(&mut Run) -> T) -> Story<T> {
        let acted = self
            .remote
            .change(|state| state.run(&run.environment_id, &run.ids.execution_id).map(act));
        Ok(acted.ok_or(io::Error::from(io::ErrorKind::NotFound))?)
    }

    pub fn finish(&self, run: &ControlRef, status: RunStatus) -> Story {
        Ok(self.at(run, |run| run.end(status))??)
    }

    pub fn destroy(&self, run: &ControlRef) -> Story {
        Ok(self.remote.change(|state| state.destroy(&run.environment_id))?)
    }

    /// What the run's process wants to be told.
    pub fn challenge(&self, run: &ControlRef) -> Story<String> {
        self.at(run, |run| {
            challenge_in(&run.snapshot().process.output).unwrap_or_default().to_owned()
        })
    }

    /// Waits for the process to answer its challenge.
    pub fn await_echo(&self, run: &ControlRef) -> Story {
        let echo = format!("{ECHO}{}", self.challenge(run)?);
        Ok(self.at(run, |run| run.await_line(&echo))??)
    }

    /// The id that the environment of this key will get.
    pub fn environment_for(&self, material: &Start) -> String {
        self.remote.change(|state| state.next_environment_id(&material.turn.idempotency_key))
    }

    /// Makes the provider go wrong for the environment of one key, which need not exist yet.
    pub fn fault_for(&self, material: &Start, route: Route, fault: Fault) {
        let id = self.environment_for(material);
        let is_its = move |call: &ProviderCall| call.parameter("environment") == id;
        self.provider.inject(Rule::always(route, fault).only(is_its));
    }
}
