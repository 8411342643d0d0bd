use runcert_harness::wire::Fault;

use super::replies::one_command;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "rate-limited",
    summary: "The provider answers 429 once with `Retry-After`, and then for good without it.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

/// Longer than the first pause of any usual back-off.
const RETRY_AFTER_S: u32 = 7;

fn story(player: &mut Player) -> Story {
    let limited = |retry_after_s| Fault::RateLimited { retry_after_s };
    player.play_all([
        Prompt,
        one_command(),
        EnsureTurn,
        FailOnce { fault: limited(Some(RETRY_AFTER_S)) },
    ])?;
    player.play_all([EnsureTurn, FailForGood { fault: limited(None) }, WrapUp])
}
