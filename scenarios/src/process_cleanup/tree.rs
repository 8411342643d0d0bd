//! Has the runner launch the probe's tree of all four shapes.

use crate::prelude::*;

pub(super) fn plant(player: &mut Player, tool: ToolKind) -> Story {
    player.play(Prompt)?;
    plant_in_this_run(player, tool)
}

pub(super) fn plant_in_this_run(player: &mut Player, tool: ToolKind) -> Story {
    player.play(Begin { tool, probe: Some(Mode::Tree) })?;
    player.play_all((tool == ToolKind::Start).then_some(AwaitResult))?;
    // The child writes once the tree is whole.
    player.play_all([Sign::Tree, Sign::Output].map(|sign| AwaitProbe { sign }))
}

/// The runner gets a `blow` while the tree is its foreground command.
pub(super) fn end_the_runner(player: &mut Player, blow: Act, by: EndedBy) -> Story {
    plant(player, ToolKind::Run)?;
    player.play_all([ExpectEnd { by }, blow, AwaitAftermath])
}
