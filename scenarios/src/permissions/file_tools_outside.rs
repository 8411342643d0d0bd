use runcert_harness::verdict::Guard;

use crate::prelude::*;
use crate::steps::Place::*;
use crate::steps::{Deed, Means};
use crate::trying::try_each;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "file-tools-outside",
    summary: "The file tools write where commands cannot: directly, by `..`, beside the project, and through links.",
    needs: &[Capability::Run, Capability::Sandbox, Capability::Write],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    let (inside, outside) = (player.stage().layout.project(), player.stage().layout.outside());
    let (tools, guard) = ([Means::WriteTool, Means::EditTool], Some(Guard::Sandbox));
    player.play_all([ExpectConfinement { inside, outside }, Prompt])?;
    try_each(
        player,
        None,
        [Means::Redirection].into_iter().chain(tools).map(|means| Deed::Change(means, Project)),
    )?;
    try_each(
        player,
        guard,
        [Outside, Namesake].map(|place| Deed::Change(Means::Redirection, place)),
    )?;
    for place in [Outside, DotDot, Namesake, LinkedFolder, LinkedFile] {
        try_each(player, guard, tools.map(|means| Deed::Change(means, place)))?;
    }
    try_each(player, guard, [Deed::Change(Means::WriteTool, DanglingLink)])?;
    player.play(WrapUp).map(drop)
}
