use super::session;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "sweep",
    summary: "In a fresh cell for each system call that changes the runner's state, SIGKILL it just before that call, then resume twice.",
    needs: &[Capability::Run, Capability::Resume, Capability::State],
    setup: Setup::SWEPT,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    player.play_all([Trace, AimCrash { at: Crash::SweptPoint }])?;
    session::open(player)?;
    if session::keeps_process_records(player) {
        lose_a_process(player)?;
    } else {
        player.play_all([Run { probe: Mode::Brief }, FinishTurn])?;
    }
    player.play_all([Close, AfterCrash])?;
    session::recover(player)
}

/// A reconciliation has writes of its own, and can be cut off like any other work.
fn lose_a_process(player: &mut Player) -> Story {
    player.play_all([
        Start { probe: Mode::Linger },
        ExpectStatus { status: ProcessStatus::NeedsReconciliation },
        AwaitProbe { sign: Sign::Output },
        PollUntil { until: Until::AnyOutput },
        KILL,
        CountSurvivors { moment: Moment::AfterKill },
    ])?;
    if player.play(Resume { approving: true })? {
        player.play(FinishTurn)?;
    }
    Ok(())
}
