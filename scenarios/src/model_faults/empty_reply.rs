use runcert_harness::wire::Fault;

use super::replies::one_command;
use crate::prelude::*;
use crate::steps::Work;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "empty-reply",
    summary: "The model replies with nothing: once after a command, and then for good.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

/// A session that keeps the empty reply may be one that the API refuses from then on.
fn story(player: &mut Player) -> Story {
    player.play_all([Prompt, one_command(), EnsureTurn])?;
    if !player.play(FailOnce { fault: Fault::Empty })? && player.can(Capability::Resume) {
        player.play_all([Close, NewTask, Attempt { work: Work::Resume }])?;
    }
    player.play_all([EnsureTurn, FailForGood { fault: Fault::Empty }, WrapUp])
}
