use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "runner-sigint",
    summary: "The runner alone gets SIGINT, or its driver's own interrupt, while a tree is its foreground command.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    super::tree::end_the_runner(player, Interrupt, player.ending_by(Withdrawal::Interrupt))
}
