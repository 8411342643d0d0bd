use runcert_harness::stage::Variety;

use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "turn",
    summary: "Two turns in one session. Commands succeed, fail, write to stderr, and print what looks like a protocol message.",
    needs: &[Capability::Run, Capability::Acp],
    setup: Setup { variety: Variety::AllText, ..Setup::ACP },
    story: |stage| story(&mut Player::new(stage)),
};

const LOOK_ALIKE: &str =
    "{\"jsonrpc\":\"2.0\",\"method\":\"session/update\",\"params\":{}}\nand a plain line\n";

fn story(player: &mut Player) -> Story {
    let run = |probe| Run { probe };
    player.play_all([Prompt, run(Mode::Brief), run(Mode::say(LOOK_ALIKE))])?;
    player.play_all([run(Mode::Stderr { fails: false }), run(Mode::InvalidUtf8), FinishTurn])?;
    player.play_all([NewTask, FollowUp, QUIET_SUCCESS, RunTo { fate: Fate::ExitCode }, Answer])
}
