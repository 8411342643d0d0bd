//! The user interrupts or goes away, in an editor or at a terminal.

use crate::prelude::*;

/// While a tree runs, with a further call behind it. False unless the runner is then ready for a task.
fn during_a_command(player: &mut Player, how: Withdrawal) -> Story<bool> {
    player.play(BeginWithAnother { probe: Mode::Tree })?;
    player.play_all([Sign::Tree, Sign::Output].map(|sign| AwaitProbe { sign }))?;
    player.play(ExpectEnd { by: player.ending_by(how) })?;
    let is_ready = player.play(Withdraw { how })?;
    player.play_all([AwaitAftermath, Dismiss]).map(|()| is_ready)
}

/// After each interrupt comes a further task, in the same session.
pub fn interrupt(player: &mut Player) -> Story {
    let (how, next_turn) = (Withdrawal::Interrupt, [NewTask, FollowUp, Run { probe: Mode::Brief }]);
    player.play(Prompt)?;
    if during_a_command(player, how)? {
        player.play_all(next_turn.clone())?;
        if player.play(Withdraw { how })? {
            return player.play_all(next_turn.into_iter().chain([Answer]));
        }
    }
    player.play(Abandon).map(drop)
}

pub fn hang_up(player: &mut Player) -> Story {
    let how = Withdrawal::HangUp;
    player.play(Prompt)?;
    during_a_command(player, how)?;
    player.play_all([Abandon, StartOver, Withdraw { how }])?;
    player.play_all([Abandon, StartOver, FinishTurn, Withdraw { how }, Abandon])
}
