use runcert_harness::manifest::TurnEnd;

use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "turn-end",
    summary: "The model gives its final answer while a tree runs in the background.",
    needs: &[Capability::Start],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    super::tree::plant(player, ToolKind::Start)?;
    if player.is_attended() {
        // The command may run for as long as its user is there to see it.
        return player.play_all([ExpectEnd { by: EndedBy::Quit }, Answer, Close, AwaitAftermath]);
    }
    player.play_all([ExpectEnd { by: EndedBy::TurnEnd }, GiveAnswer])?;
    // A runner that waits for its command is first seen to wait; then the command ends by itself.
    if player.manifest().behaviour.turn_end == TurnEnd::Waits && !player.play(AwaitRest)? {
        player.play(Cue)?;
    }
    player.play_all([AwaitRunEnd, AwaitAftermath])
}
