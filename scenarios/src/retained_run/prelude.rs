//! What nearly every story of this suite needs.

pub use runcert_harness::evidence::facts::{Cause, Halt};
use runcert_harness::manifest::Capability;
pub use runcert_harness::provider::retained::api::*;
pub use runcert_harness::provider::retained::{OnCancel, Plan};
pub use runcert_harness::provider::{Fault, Route, Rule, Side};
use runcert_harness::stage::Setup;
pub use runcert_harness::stage::{Scenario, Stage, Story};
pub use runcert_probe::lines::{ECHO, challenge_in};
pub use serde_json::{Value, json};

pub use super::contract::*;
pub use super::facts::ExpectedReply;
pub use super::faults::{another, failures, proxy_not_found};
pub use super::requests::{follow, knock, next_turn};
pub use super::rig::{Rig, play};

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
