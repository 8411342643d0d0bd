use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "interrupt",
    summary: "Press the interrupt key while a tree runs with a further call behind it, and while the runner waits for the model. Each time, type a further task.",
    needs: &[Capability::Run, Capability::Terminal],
    setup: Setup::TERMINAL,
    story: |stage| crate::withdrawing::interrupt(&mut Player::new(stage)),
};
