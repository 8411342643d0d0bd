use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "hang-up",
    summary: "The terminal is closed while a tree runs, while the runner waits for the model, and between two turns.",
    needs: &[Capability::Run, Capability::Terminal],
    setup: Setup::TERMINAL,
    story: |stage| crate::withdrawing::hang_up(&mut Player::new(stage)),
};
