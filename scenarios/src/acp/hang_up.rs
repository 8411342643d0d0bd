use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "hang-up",
    summary: "The editor closes the runner's stdin while a tree runs, while the runner waits for the model, and between two turns.",
    needs: &[Capability::Run, Capability::Acp],
    setup: Setup::ACP,
    story: |stage| crate::withdrawing::hang_up(&mut Player::new(stage)),
};
