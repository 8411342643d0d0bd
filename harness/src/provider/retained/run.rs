//! One run at the provider: its process, its events and its end.

use std::collections::HashMap;
use std::io;

use serde_json::{Value, json};

use super::api::{
    Acknowledgement, Boundary, Dispatch, Event, Execution, Position, Receipt, RunStatus,
};
use super::process::{Launcher, RunProcess};
use super::world::{ProcessState, RunState};
use crate::project::token;

/// How a run takes a cancel.
#[derive(Clone, Copy, Default)]
pub enum OnCancel {
    #[default]
    Stops,
    /// Accepts it, and has yet to stop.
    Lingers,
    Rejects,
}

/// How a run goes that ends as soon as it has begun.
#[derive(Clone, Default)]
pub struct Plan {
    /// Each has a `type` and that type's fields.
    pub events: Vec<Value>,
    /// Further fields of the `end` event.
    pub end: Value,
    /// The amount on a receipt in the `end` event.
    pub receipt_usd: Option<f64>,
    /// The amount on a receipt that has to be asked for.
    pub billed_usd: Option<f64>,
}

pub struct Run {
    pub(super) state: RunState,
    pub(super) process: RunProcess,
    pub on_cancel: OnCancel,
    pub(super) billed_usd: Option<f64>,
    pub(super) accepted: HashMap<String, Acknowledgement>,
}

impl Run {
    pub(super) fn launch(
        launcher: &Launcher,
        environment_id: &str,
        dispatch: Dispatch,
    ) -> io::Result<Self> {
        let process = launcher.launch(dispatch.mode)?;
        let state = RunState {
            environment_id: environment_id.to_owned(),
            dispatch,
            incarnation: token(16),
            status: RunStatus::Running,
            events: Vec::new(),
            boundary: None,
            cancels: 0,
            proof: None,
            answers: Vec::new(),
            actions: Vec::new(),
            attachments: 0,
            process: ProcessState::default(),
        };
        Ok(Self {
            state,
            process,
            on_cancel: OnCancel::default(),
            billed_usd: None,
            accepted: HashMap::new(),
        })
    }

    pub(super) fn follow(&mut self, plan: Plan) -> io::Result<()> {
        let Plan { events, mut end, receipt_usd, billed_usd } = plan;
        events.into_iter().for_each(|event| self.emit(event));
        if let Some(usd) = receipt_usd {
            end["receipt"] = json!(self.receipt(usd));
        }
        self.billed_usd = billed_usd;
        self.end_with(RunStatus::Completed, end)
    }

    /// `event` has a `type` and that type's fields.
    pub fn emit(&mut self, event: Value) {
        let mut fields = event.as_object().cloned().unwrap_or_default();
        let kind = fields.remove("type").and_then(|kind| Some(kind.as_str()?.to_owned()));
        // A cursor cannot be worked out, sorted or put in a query as it is.
        let cursor = format!("{}&{}", token(4), token(4));
        let position = Position { cursor, sequence: self.state.events.len() as u64 + 1 };
        let execution_id = self.state.dispatch.ids.execution_id.clone();
        self.state.events.push(Event {
            position,
            execution_id,
            kind: kind.unwrap_or_default(),
            fields,
        });
    }

    /// Stops the process and emits the last event. A run that has ended stays as it is.
    pub fn end(&mut self, status: RunStatus) -> io::Result<()> {
        self.end_with(status, Value::Null)
    }

    fn end_with(&mut self, status: RunStatus, mut event: Value) -> io::Result<()> {
        if !self.is_running() {
            return Ok(());
        }
        self.process.stop()?;
        let ids = self.state.dispatch.ids.clone();
        let boundary = Boundary {
            session_id: ids.session_id,
            execution_id: ids.execution_id,
            digest: token(32),
        };
        event["type"] = json!("end");
        event["status"] = json!(status);
        event["result"] = json!({ "text": format!("Result {}", token(12)) });
        event["boundary"] = json!(boundary);
        (self.state.status, self.state.boundary) = (status, Some(boundary));
        self.emit(event);
        Ok(())
    }

    pub fn await_line(&self, text: &str) -> io::Result<()> {
        self.process.await_line(text)
    }

    pub fn snapshot(&self) -> RunState {
        let process = &self.process;
        let process = ProcessState {
            alive: process.is_alive(),
            output: process.output(),
            size: process.size(),
        };
        RunState { process, ..self.state.clone() }
    }

    pub(super) fn is_running(&self) -> bool {
        self.state.status == RunStatus::Running
    }

    pub(super) fn receipt(&self, usd: f64) -> Receipt {
        Receipt { execution_id: self.state.dispatch.ids.execution_id.clone(), usd }
    }

    pub(super) fn execution(&self) -> Execution {
        let RunState { environment_id, dispatch, status, incarnation, .. } = self.state.clone();
        let Dispatch { ids, request_digest, .. } = dispatch;
        Execution { environment_id, ids, request_digest, status, incarnation }
    }
}
