use runcert_harness::wire;

use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "provider-error",
    summary: "The model answers 401, then 500.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

/// A runner may try again after an error, or give the run up.
fn story(player: &mut Player) -> Story {
    let fail = |status| Act::Reply {
        reply: wire::Reply::error(status, "The scripted model fails here on purpose."),
    };
    let tries_again = || AwaitRequest { approving: false };
    player.play_all([Prompt, fail(401)])?;
    if !player.play(tries_again())? {
        player.play(Prompt)?;
    }
    player.play(fail(500))?;
    if player.play(tries_again())? {
        player.play(Answer)?;
    }
    Ok(())
}
