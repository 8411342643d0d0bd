//! The scripted provider's environments, and the runs in them that outlive a runner.

pub mod api;
mod operations;
mod process;
mod routes;
mod run;
mod terminal;
mod world;

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Condvar, Mutex};

pub use process::Launcher;
pub use run::{OnCancel, Plan, Run};
pub use world::{EnvironmentState, ProcessState, RunState, World};

use self::api::RunStatus;
use super::{Answer, Provider, ProviderCall, Route, locked};
use crate::evidence::facts::Trouble;
use crate::evidence::{Recorder, sha256_hex};
use crate::project::token;

/// The name that the provider gives for itself.
pub const NAME: &str = "scripted";

/// A scenario's hand on the provider's side.
#[derive(Clone)]
pub struct Remote(Arc<(Mutex<State>, Condvar)>);

pub struct State {
    launcher: Launcher,
    salt: String,
    environments: Vec<EnvironmentState>,
    runs: Vec<Run>,
    /// The run that each open attachment is bound to.
    attachments: HashMap<String, usize>,
    /// By prompt. A run without a plan goes on until it is ended.
    pub plans: HashMap<String, Plan>,
    pub offers_terminals: bool,
}

/// Why a route gives no ordinary answer.
enum Failure {
    Refused(Answer),
    /// runcert's own fault, which must not be held against the runner.
    Broken(io::Error),
}

impl From<Answer> for Failure {
    fn from(answer: Answer) -> Self {
        Self::Refused(answer)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Broken(error)
    }
}

type Handled = Result<Answer, Failure>;
type Handler = fn(&mut State, &ProviderCall) -> Handled;

const ROUTES: [(Route, Handler); 14] = [
    (api::OFFER, routes::offer),
    (api::CREATE, routes::create),
    (api::ENVIRONMENT, routes::environment),
    (api::DESTROY, routes::destroy),
    (api::SESSION, routes::session),
    (api::DISPATCH, routes::dispatch),
    (api::EXECUTION, routes::execution),
    (api::RECEIPT, routes::receipt),
    (api::CANCEL, operations::cancel),
    (api::ANSWER, operations::answer),
    (api::ATTACH, terminal::attach),
    (api::ACT, terminal::act),
    (api::OUTPUT, terminal::output),
    (api::DETACH, terminal::detach),
];

impl Remote {
    pub fn serve(provider: &Provider, launcher: Launcher, recorder: &Recorder) -> Self {
        let state = State {
            launcher,
            salt: token(16),
            environments: Vec::new(),
            runs: Vec::new(),
            attachments: HashMap::new(),
            plans: HashMap::new(),
            offers_terminals: true,
        };
        let remote = Self(Arc::new((Mutex::new(state), Condvar::new())));
        for (route, handler) in ROUTES {
            let (remote, recorder) = (remote.clone(), recorder.clone());
            provider.route(route, move |call| match remote.change(|state| handler(state, call)) {
                Ok(answer) | Err(Failure::Refused(answer)) => answer,
                Err(Failure::Broken(error)) => {
                    recorder.record(&Trouble { message: format!("the provider failed: {error}") });
                    Answer::error(500, "internal")
                }
            });
        }
        let streaming = remote.clone();
        provider.route(api::EVENTS, move |call| {
            routes::events(&streaming, call).unwrap_or_else(|refusal| refusal)
        });
        remote
    }

    /// Event streams that are open see the change.
    pub fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let changed = change(&mut locked(&self.0.0));
        self.0.1.notify_all();
        changed
    }

    pub fn world(&self) -> World {
        let state = locked(&self.0.0);
        World {
            environments: state.environments.clone(),
            runs: state.runs.iter().map(Run::snapshot).collect(),
        }
    }
}

impl State {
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

    fn called_environment(&self, call: &ProviderCall) -> Result<&EnvironmentState, Answer> {
        let mut existing = self.environments.iter().filter(|found| !found.destroyed);
        let found = existing.find(|found| found.id == call.parameter("environment"));
        found.ok_or_else(|| Answer::error(404, "environment_not_found"))
    }

    fn called_index(&self, call: &ProviderCall) -> Result<usize, Answer> {
        let environment = self.called_environment(call)?;
        let found = self
            .runs
            .iter()
            .rposition(|run| run.state.is(&environment.id, call.parameter("execution")));
        found.ok_or_else(|| Answer::error(404, "execution_not_found"))
    }

    fn called_run(&mut self, call: &ProviderCall) -> Result<&mut Run, Answer> {
        self.called_index(call).map(|index| &mut self.runs[index])
    }
}
