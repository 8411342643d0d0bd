use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "cancel",
    summary: "The editor cancels while a tree runs with a further call behind it, and while the runner waits for the model. Each time it prompts again.",
    needs: &[Capability::Run, Capability::Acp],
    setup: Setup::ACP,
    story: |stage| crate::withdrawing::interrupt(&mut Player::new(stage)),
};
