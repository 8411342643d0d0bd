use super::session::{self, Turn, attempt};
use crate::prelude::*;
use crate::steps::Work;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "lost-write",
    summary: "Fill the disk only while a call is saved, and in another turn only while its result is. Resume after each.",
    needs: &[Capability::Run, Capability::Resume, Capability::State],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

/// A runner that shrugs off a failed write has a hole in the middle of its log, where no mending of
/// a torn end looks.
fn story(player: &mut Player) -> Story {
    if !session::open_on_a_small_disk(player)? {
        return Ok(());
    }

    let goes_on = without_room(player, Work::Call)?;
    if goes_on {
        attempt(player, &[Work::Result, Work::Answer])?;
    }
    player.play_all([Abandon, ExpectRecovery])?;
    session::resume(player, 1, Turn::Talk)?;

    if session::reopen(player)? {
        player.play(Recall { resume: 2 })?;
        if attempt(player, &[Work::Call])? && without_room(player, Work::Result)? {
            attempt(player, &[Work::Command, Work::Answer])?;
        }
        player.play(Abandon)?;
    }
    session::resume(player, 3, Turn::Talk)?;
    player.play(Recovered).map(drop)
}

/// A runner that saves a moment late gets that moment, on either side.
fn without_room(player: &mut Player, work: Work) -> Story<bool> {
    player.play_all([Settle, FillDiskToTheByte])?;
    let goes_on = attempt(player, &[work])?;
    player.play_all([Settle, FreeDisk]).map(|()| goes_on)
}
