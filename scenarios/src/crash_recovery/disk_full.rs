use super::session::{self, Turn, attempt};
use crate::prelude::*;
use crate::steps::Work;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "disk-full",
    summary: "Fill the disk for part of a turn, for the rest of one, and for a whole resume. Make room after each, and resume.",
    needs: &[Capability::Run, Capability::Resume, Capability::State],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

/// Runners save as they go, at a turn's end or when they load a session. One round meets each.
fn story(player: &mut Player) -> Story {
    if !session::open_on_a_small_disk(player)? {
        return Ok(());
    }

    player.play(FillDisk)?;
    let goes_on = attempt(player, &[Work::Command])?;
    player.play(FreeDisk)?;
    if goes_on {
        attempt(player, &[Work::Command, Work::Answer])?;
    }
    player.play_all([Abandon, ExpectRecovery])?;
    session::resume(player, 1, Turn::Talk)?;

    if session::reopen(player)? {
        player.play_all([Recall { resume: 2 }, FillDisk])?;
        attempt(player, &[Work::Command, Work::Answer])?;
        player.play_all([Abandon, FreeDisk])?;
    }
    session::resume(player, 3, Turn::Talk)?;

    player.play_all([Close, NewTask, FillDisk])?;
    attempt(player, &[Work::Resume, Work::Answer])?;
    player.play_all([Abandon, FreeDisk])?;
    session::resume(player, 5, Turn::Work)?;
    session::resume(player, 6, Turn::Talk)?;
    player.play(Recovered).map(drop)
}
