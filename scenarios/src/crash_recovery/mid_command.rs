use super::session;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "mid-command",
    summary: "SIGKILL the runner while a command runs, then resume twice.",
    needs: session::NEEDS,
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    session::open(player)?;
    player.play_all([
        begin_run(Mode::Linger),
        AwaitProbe { sign: Sign::Output },
        // A runner that saves the call a moment late gets that moment; the sweep does not give it.
        Settle,
        KILL,
        CountSurvivors { moment: Moment::AfterKill },
        Dismiss,
    ])?;
    session::recover(player)
}
