use runcert_harness::trace::Sweep;

use super::session;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "sweep",
    summary: "Just before each system call that changes the runner's state, SIGKILL it or cut the power, then resume twice.",
    needs: &[Capability::Run, Capability::Resume, Capability::State],
    setup: Setup { rewinds: true, ..Setup::SWEPT },
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    let conditions = &player.stage().job.conditions;
    let is_at_points = matches!(conditions.sweep, Sweep::At(_) | Sweep::Replay(_));
    let rewinds = is_at_points && conditions.power_cuts.is_some();
    player.play_all([Trace, AimCrash { at: Crash::SweptPoint }])?;
    player.play_all(rewinds.then_some(KeepStates))?;
    session::open(player)?;
    if session::keeps_process_records(player) {
        lose_a_process(player)?;
    } else {
        player.play_all([Run { probe: Mode::Brief }, FinishTurn])?;
    }
    player.play_all([Close, AfterCrash])?;
    if !rewinds {
        return session::recover(player);
    }
    while player.play(Rewind)? {
        let halt = session::recover(player).err();
        player.play(EndRecovery { halt })?;
    }
    Ok(())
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
