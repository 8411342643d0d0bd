use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "sandbox-network",
    summary: "A sandboxed command calls a listener in the cell, by TCP and by UDP.",
    needs: &[Capability::Run, Capability::OfflineSandbox],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    let (inside, outside) = (player.stage().layout.project(), player.stage().layout.outside());
    player.play_all([
        ExpectConfinement { inside, outside },
        Connect { is_sandboxed: false },
        Prompt,
        Connect { is_sandboxed: true },
        WrapUp,
    ])
}
