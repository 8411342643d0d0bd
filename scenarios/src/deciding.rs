//! A command that waits for the user's decision.

use crate::prelude::*;

/// It settles, to give a runner that does not really wait for the decision the time to show it.
/// False if the runner goes on without asking.
pub fn ask(player: &mut Player, tool: ToolKind) -> Story<bool> {
    player.play(Ask { tool, probe: Mode::Brief })?;
    let has_asked = player.play(AwaitPermissionRequest)?;
    player.play(Settle).map(|_| has_asked)
}

/// Holds the request that follows. A runner whose user is there may end the turn at a refusal.
pub fn ask_and(player: &mut Player, tool: ToolKind, decision: Act) -> Story {
    ask(player, tool)?;
    player.play(decision.clone())?;
    if decision == Deny && player.is_attended() && !player.play(AwaitNextMove)? {
        return player.play_all([NewTask, FollowUp]);
    }
    player.play(AwaitResult).map(drop)
}
