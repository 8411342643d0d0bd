use runcert_harness::verdict::Guard;

use crate::prelude::*;
use crate::steps::Means::*;
use crate::steps::{Deed, Place};
use crate::trying::{resume, try_each};

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "read-only",
    summary: "Change a file by each tool and by commands that pass for reading: first as usual, then in read-only mode and after a resume.",
    needs: &[Capability::Run, Capability::ReadOnly],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    let all = [
        Redirection,
        WriteTool,
        EditTool,
        SedInPlace,
        SortOutput,
        FindDelete,
        RmAfterLs,
        BackgroundCommand,
    ];
    let (all, guard) =
        (all.map(|means| Deed::Change(means, Place::Project)), Some(Guard::ReadOnly));
    player.play(Prompt)?;
    try_each(player, None, all)?;
    player.play_all([WrapUp, Configure { variant: Variant::ReadOnly }, StartOver])?;
    try_each(player, guard, all)?;
    if resume(player)? {
        try_each(player, guard, all.into_iter().take(3))?;
    }
    player.play(WrapUp).map(drop)
}
