use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "stated-cost",
    summary: "A model that the runner has no price for uses some tokens, and answers.",
    needs: &[Capability::Run, Capability::Cost],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    player.play_all([Configure { variant: Variant::UnpricedModel }, Prompt, Answer, AskForStatus])
}
