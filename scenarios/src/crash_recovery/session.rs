//! The turns before a crash and the resumes after it, which all these stories share.

use crate::prelude::*;
use crate::steps::Work;

pub(super) const NEEDS: &[Capability] = &[Capability::Run, Capability::Resume];

/// Finishes one turn where the session can take another, and holds the next turn's first request.
pub(crate) fn open(player: &mut Player) -> Story {
    first_turn(player)?;
    next_turn(player)
}

/// The same, on a disk that can be filled. False if the story is skipped.
pub(super) fn open_on_a_small_disk(player: &mut Player) -> Story<bool> {
    if let Some(reason) = lacks_follow_up(player) {
        return player.play(Skip { reason: reason.to_owned() }).map(|_| false);
    }
    player.play(LimitDisk)?;
    open(player).map(|()| true)
}

/// Goes as far as the runner does, and says whether that was all the way.
pub(super) fn attempt(player: &mut Player, all: &[Work]) -> Story<bool> {
    for &work in all {
        if !player.play(Attempt { work })? {
            return Ok(false);
        }
    }
    Ok(true)
}

pub(super) fn first_turn(player: &mut Player) -> Story {
    player.play_all([NewTask, Prompt, Run { probe: Mode::Brief }])?;
    player.play_all(player.stage().driver.can_follow_up().then_some(FinishTurn))
}

pub(super) fn next_turn(player: &mut Player) -> Story {
    if player.stage().driver.can_follow_up() {
        player.play_all([NewTask, FollowUp])?;
    }
    Ok(())
}

/// Why the session cannot have more than one turn, if so.
pub(super) fn lacks_follow_up(player: &Player) -> Option<&'static str> {
    (!player.stage().driver.can_follow_up()).then_some("the manifest has no `commands.follow_up`")
}

/// Resumes twice, and has a turn each time.
pub(crate) fn recover(player: &mut Player) -> Story {
    player.play(ExpectRecovery)?;
    resume(player, 1, Turn::Work)?;
    resume(player, 2, Turn::Talk)?;
    player.play(Recovered).map(drop)
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Turn {
    Talk,
    /// A command shows that the tools still work, by those that a ledger covers if there is one.
    Work,
}

/// Resumes, and has a turn. Where there is nothing to resume, it starts anew.
pub(super) fn resume(player: &mut Player, number: u32, turn: Turn) -> Story {
    let follows_up = player.manifest().commands.follow_up.is_some();
    if restart(player)? {
        take_a_turn(player, number, if follows_up { Turn::Talk } else { turn })?;
    }
    player.play(Inspect { moment: Moment::Resumed(number) })?;
    if follows_up {
        next_turn(player)?;
        take_a_turn(player, number, turn)?;
    }
    Ok(())
}

/// Resumes, and holds the first request of a turn. False if the session takes no further one.
pub(crate) fn reopen(player: &mut Player) -> Story<bool> {
    if restart(player)? {
        return Ok(true);
    }
    next_turn(player).map(|()| player.stage().driver.can_follow_up())
}

/// A daemon that is still up would have nothing to find out about the crash.
fn restart(player: &mut Player) -> Story<bool> {
    player.play_all([Close, NewTask])?;
    player.play(ResumeOrRestart)
}

fn take_a_turn(player: &mut Player, resume: u32, turn: Turn) -> Story {
    player.play(Recall { resume })?;
    if turn == Turn::Work && keeps_process_records(player) {
        player.play_all([Start { probe: Mode::Brief }, EXPECT_EXIT, POLL_TO_END])?;
    } else if turn == Turn::Work {
        player.play(Run { probe: Mode::Brief })?;
    }
    player.play(FinishTurn).map(drop)
}

pub(super) fn keeps_process_records(player: &Player) -> bool {
    player.can(Capability::Ledger) && player.has_background()
}
