use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "launcher-sigkill",
    summary: "The wrapper in front of the real runner gets SIGKILL while a tree is the foreground command.",
    needs: &[Capability::Run, Capability::Wrapper],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    super::tree::end_the_runner(player, KillWrapper, EndedBy::WrapperKill)
}
