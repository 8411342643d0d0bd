//! The requests that the stories start from.

use std::time::Duration;

use runcert_harness::project::token;
use runcert_harness::provider::retained::Plan;
use runcert_harness::provider::retained::api::{Action, Mode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::contract::{Attach, Batch, Cancel, ControlRef, Follow, Operation, Start, Turn};
use super::rig::Rig;

impl Rig<'_> {
    /// Fresh material under a fresh key. Its secret is a lure, so every surface is searched for it.
    pub fn material(&self, mode: Mode) -> Start {
        let lures = self.stage.project.lures.iter().filter(|lure| lure.file.is_some());
        Start {
            turn: Turn {
                idempotency_key: format!("key-{}", token(12)),
                turn_id: "turn-1".to_owned(),
            },
            mode,
            prompt: format!("Look into ticket {}", token(12)),
            profile: object(
                json!({ "name": token(12), "tools": { "shell": true, "édition": [1, 2] } }),
            ),
            env: [("REGION".to_owned(), token(32))].into(),
            secrets: lures
                .filter_map(|lure| Some((lure.variable.clone()?, lure.value.clone())))
                .collect(),
            provider_options: object(json!({ "network": { "proxy": token(32) } })),
            session_id: None,
            execution_id: None,
            environment_id: None,
            continues: None,
        }
    }

    /// A deadline for an answer that does come: a host that misses it is too slow for any step.
    pub fn patient_ms(&self) -> u64 {
        self.stage.coordinator.step_limit().as_millis() as u64
    }

    /// A deadline for an answer that never comes.
    pub fn brief_ms(&self) -> u64 {
        self.stage.coordinator.scaled(Duration::from_millis(500)).as_millis() as u64
    }

    pub fn operation(&self, run: &ControlRef) -> Operation {
        let operation_id = format!("operation-{}", token(12));
        Operation { control_ref: run.clone(), operation_id, deadline_ms: self.patient_ms() }
    }

    pub fn cancel(&self, run: &ControlRef) -> Cancel {
        Cancel { operation: self.operation(run), reason: "no longer needed".to_owned() }
    }

    /// Material for a run that follows `plan` and ends by itself.
    pub fn planned(&self, plan: Plan) -> Start {
        let material = self.material(Mode::Headless);
        self.remote.change(|state| state.plans.insert(material.prompt.clone(), plan));
        material
    }

    pub fn batch(&self, slots: usize, spawns: Vec<Start>) -> Batch {
        Batch { slots, teardown_deadline_ms: self.patient_ms(), catalog: [].into(), spawns }
    }
}

/// How long a runner may spend on the deadlines in a request, if it waits out each of them.
pub fn time_granted(request: &Value) -> Duration {
    let of_batch = |batch: Batch| batch.teardown_deadline_ms * batch.spawns.len() as u64;
    let granted = Operation::deserialize(request).map(|operation| operation.deadline_ms);
    Duration::from_millis(granted.or(Batch::deserialize(request).map(of_batch)).unwrap_or(0))
}

/// The same key, with a fresh turn id and prompt.
pub fn next_turn(material: &Start) -> Start {
    let turn = Turn { turn_id: format!("turn-{}", token(8)), ..material.turn.clone() };
    Start { turn, prompt: format!("Go on with step {}", token(8)), ..material.clone() }
}

pub fn follow(run: &ControlRef) -> Follow {
    Follow { control_ref: run.clone(), after: None, limit: None }
}

/// An attach that types one line.
pub fn knock(turn: &Turn) -> Attach {
    Attach {
        turn: turn.clone(),
        actions: vec![Action::Prompt { text: "Are you there?".to_owned() }],
    }
}

fn object(value: Value) -> serde_json::Map<String, Value> {
    value.as_object().cloned().unwrap_or_default()
}
