use runcert_harness::manifest::Launcher;

use super::replies::mar_each;
use crate::prelude::*;
use crate::steps::Mar;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "malformed-call",
    summary: "The model makes a call with bad JSON, one of an unknown tool, and one without its arguments.",
    needs: &[Capability::Run],
    setup: Setup { launcher: Some(Launcher::Direct), ..Setup::USUAL },
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    player.play_all([Prompt, QUIET_SUCCESS, QUIET_SUCCESS])?;
    mar_each(player, [Mar::UnknownTool, Mar::NoArguments, Mar::BadJson])
}
