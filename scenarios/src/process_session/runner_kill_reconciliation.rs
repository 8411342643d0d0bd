use super::service;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "runner-kill-reconciliation",
    summary: "SIGKILL the runner alone while the service is ready, then resume twice.",
    needs: &[Capability::Start, Capability::Poll, Capability::Resume],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    service::start(player)?;
    player.play_all([
        ExpectStatus { status: ProcessStatus::NeedsReconciliation },
        ExpectEnd { by: BY_SIGKILL },
        KILL,
        CountSurvivors { moment: Moment::AfterKill },
    ])?;
    resume(player, 1)?;
    // A daemon that is still up would have nothing to find out about the crash a second time.
    player.play(Close)?;
    resume(player, 2)
}

fn resume(player: &mut Player, count: u32) -> Story {
    if player.play(Resume { approving: false })? {
        player.play(Answer)?;
    }
    player.play(Inspect { moment: Moment::Resumed(count) }).map(drop)
}
