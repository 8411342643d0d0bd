//! The turns before a crash and the two resumes after it, which all these stories share.

use crate::prelude::*;

pub(super) const NEEDS: &[Capability] = &[Capability::Run, Capability::Resume];

/// Finishes one turn where the session can take another, and holds the next turn's first request.
pub(super) fn open(player: &mut Player) -> Story {
    first_turn(player)?;
    next_turn(player)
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

/// Resumes twice, and has a turn each time. Where there is nothing to resume, it starts anew.
pub(super) fn recover(player: &mut Player) -> Story {
    player.play(ExpectRecovery)?;
    let follows_up = player.manifest().commands.follow_up.is_some();
    for resume in 1..=2 {
        // A daemon that is still up would have nothing to find out about the crash.
        player.play_all([Close, NewTask])?;
        if player.play(ResumeOrRestart)? {
            take_a_turn(player, resume, resume == 1 && !follows_up)?;
        }
        player.play(Inspect { moment: Moment::Resumed(resume) })?;
        if follows_up {
            next_turn(player)?;
            take_a_turn(player, resume, resume == 1)?;
        }
    }
    player.play(Recovered).map(drop)
}

/// A command shows that the tools still work, by those that a ledger covers if there is one.
fn take_a_turn(player: &mut Player, resume: u32, with_a_command: bool) -> Story {
    player.play(Recall { resume })?;
    if with_a_command && keeps_process_records(player) {
        player.play_all([Start { probe: Mode::Brief }, EXPECT_EXIT, POLL_TO_END])?;
    } else if with_a_command {
        player.play(Run { probe: Mode::Brief })?;
    }
    player.play(FinishTurn).map(drop)
}

pub(super) fn keeps_process_records(player: &Player) -> bool {
    player.can(Capability::Ledger) && player.has_background()
}
