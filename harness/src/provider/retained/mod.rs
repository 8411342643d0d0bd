//! The scripted provider's environments, and the runs in them that outlive a runner.

pub mod api;
mod macros;
mod operations;
mod process;
mod routes;
mod run;
mod state;
mod terminal;
mod world;

use std::io;
use std::sync::{Arc, Condvar, Mutex};

pub use process::Launcher;
pub use run::{OnCancel, Plan, Run};
pub use state::State;
pub use world::{EnvironmentState, ProcessState, RunState, World};

use super::{Answer, Provider, ProviderCall, Route};
use crate::evidence::Recorder;
use crate::evidence::facts::Trouble;
use crate::lock::locked;

/// The name that the provider gives for itself.
pub const NAME: &str = "scripted";

/// A scenario's hand on the provider's side.
#[derive(Clone)]
pub struct Remote(Arc<(Mutex<State>, Condvar)>);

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
        let remote = Self(Arc::new((Mutex::new(State::new(launcher)), Condvar::new())));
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
