//! What nearly every story of this suite needs.

pub use runcert_harness::evidence::facts::{Cause, Halt, Moment};
use runcert_harness::manifest::Capability;
use runcert_harness::project::token;
pub use runcert_harness::provider::retained::api::*;
pub use runcert_harness::provider::retained::{OnCancel, Plan};
pub use runcert_harness::provider::{Fault, Gate, Route, Rule, Side};
use runcert_harness::stage::Setup;
pub use runcert_harness::stage::{Scenario, Stage, Story};
pub use runcert_probe::lines::{ECHO, challenge_in};
pub use serde_json::{Value, json};

pub use super::contract::*;
pub use super::desk::{Desk, play};
pub use super::facts::Due;

pub const MODES: [Mode; 2] = [Mode::Headless, Mode::Interactive];

pub const fn scenario(
    name: &'static str,
    summary: &'static str,
    story: fn(&mut Stage) -> Story,
) -> Scenario {
    Scenario {
        suite: super::SUITE,
        name,
        summary,
        needs: &[Capability::Retained],
        setup: Setup::USUAL,
        story,
    }
}

/// The provider acts, and answers with another value of this member.
pub fn another(member: &'static str) -> Fault {
    Fault::lie(move |answer| answer[member] = json!("another"))
}

/// A 404 that does not come from the provider, and so says nothing of what exists there.
pub fn proxy_not_found() -> Fault {
    Fault::Instead(404, json!("Not Found"))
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
