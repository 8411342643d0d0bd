use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "slow-reader",
    summary: "An answer of 260 kB is printed to a file, and another to a pipe whose reader is away for 6 s and then slow.",
    needs: &[Capability::Run],
    setup: Setup {
        doors: Doors::OnlyHeadless("it is about what a run prints before it exits"),
        ..Setup::ALL_TEXT
    },
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    if player.stage().driver.stays_up() {
        let reason = "a daemon's run is not in the foreground".to_owned();
        return player.play(Skip { reason }).map(drop);
    }
    for (twist, read_slowly) in [(Twist::StdoutToFile, false), (Twist::StdoutToPipe, true)] {
        player.play_all([LaunchWith { twist }, Prompt, AnswerAtLength { read_slowly }])?;
    }
    Ok(())
}
