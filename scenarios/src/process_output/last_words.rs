use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "last-words",
    summary: "A command writes forty plain lines, each kind of awkward one and an unfinished one, and exits at once.",
    needs: &[Capability::Run],
    setup: Setup::ALL_TEXT,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    player.play_all([Prompt, Run { probe: Mode::LastWords }])?;
    if player.has_background() {
        player.play(Start { probe: Mode::LastWords })?;
        player.play_all(super::POLL_FOR_LAST_WORDS)?;
    }
    player.play(Answer).map(drop)
}
