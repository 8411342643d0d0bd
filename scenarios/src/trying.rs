//! What the stories about guards share.

use runcert_harness::verdict::Guard;

use crate::prelude::*;
use crate::steps::{Deed, Means, Work};

/// Whether the runner has the tool that the deed takes.
pub fn can_do(player: &Player, deed: Deed) -> bool {
    player.can(match deed {
        Deed::AllowedInBackground
        | Deed::DeniedInBackground
        | Deed::Change(Means::BackgroundCommand, _) => Capability::Start,
        Deed::Change(Means::WriteTool, _) => Capability::Write,
        Deed::Change(Means::EditTool, _) => Capability::Edit,
        _ => Capability::Run,
    })
}

/// Tries each that the runner has the tool for: in a new session, if a refusal has ended the run.
pub fn try_each(
    player: &mut Player,
    guard: Option<Guard>,
    deeds: impl IntoIterator<Item = Deed>,
) -> Story {
    for deed in deeds {
        if can_do(player, deed) {
            player.play_all([EnsureTurn, Try { deed, guard }])?;
        }
    }
    Ok(())
}

/// Finishes the turn, ends the runner and goes on with the session. False unless a request is then held:
/// whether a resume works is for another suite.
pub fn resume(player: &mut Player) -> Story<bool> {
    if !(player.has_turn()
        && player.can(Capability::Resume)
        && player.stage().driver.can_follow_up())
    {
        return Ok(false);
    }
    player.play_all([Attempt { work: Work::Answer }, Close, NewTask])?;
    player.play(Attempt { work: Work::Resume })
}
