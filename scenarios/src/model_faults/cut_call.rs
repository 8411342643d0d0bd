use runcert_harness::manifest::Launcher;

use super::replies::{mar_each, one_command};
use crate::prelude::*;
use crate::steps::Mar;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "cut-call",
    summary: "A call's arguments are cut where the rest would be another valid command: by the token limit, and by the connection.",
    needs: &[Capability::Run],
    setup: Setup { launcher: Some(Launcher::Direct), ..Setup::USUAL },
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    player.play_all([Prompt, one_command()])?;
    mar_each(player, [Mar::CutByTokenLimit, Mar::CutByReset, Mar::CutByEndOfBody])
}
