use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "control-text",
    summary: "A command's output and the model's answer hold sequences that set the window's title and the clipboard.",
    needs: &[Capability::Run, Capability::Terminal],
    setup: Setup::TERMINAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    // Some runners print the conversation once more as they leave.
    player.play_all([Prompt, SaySequences, Close])
}
