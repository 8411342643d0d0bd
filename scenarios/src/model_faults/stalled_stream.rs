use runcert_harness::wire::{self, Delivery, Point};

use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "stalled-stream",
    summary: "The runner gets SIGINT while a reply has stalled in its middle, and while none has begun.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    let reply = wire::Reply {
        delivery: Delivery::Stalled(Point::InLastPart),
        ..wire::Reply::text("Let me")
    };
    player.play_all([Prompt, Reply { reply }, Settle, Interrupt, AwaitRunnersEnd])?;
    player.play_all([StartOver, Interrupt, AwaitRunnersEnd, Abandon])
}
