use super::child;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "result",
    summary: "Two children, one after the other, each run a command and answer.",
    needs: &[Capability::Run, Capability::Subagent],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    player.play(Prompt)?;
    (0..2).try_for_each(|_| child::errand(player, None))?;
    player.play(WrapUp).map(drop)
}
