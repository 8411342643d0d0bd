use nix::libc;

use super::child;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "interrupt",
    summary: "The runner gets SIGINT while a child waits for its command, and while one waits for its model; then SIGTERM.",
    needs: &[Capability::Run, Capability::Subagent],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    let (by, sigterm) = (EndedBy::RunnerSignal, Kill { signal: Signal::Sigterm });
    let interrupt = player.ending_by(Withdrawal::Interrupt);
    child::stop(player, true, Interrupt, interrupt)?;
    child::stop(player, false, Interrupt, interrupt)?;
    child::stop(player, true, sigterm, by(libc::SIGTERM))?;
    player.play(Abandon).map(drop)
}
