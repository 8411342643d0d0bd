use nix::libc;
use runcert_probe::Hook;

use super::hook::{self, HOOK};
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "hook-hangs",
    summary: "The runner gets SIGINT while its hook hangs; in another run, SIGTERM.",
    needs: &[Capability::Run, Capability::Hook],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    let sigterm = (Kill { signal: Signal::Sigterm }, EndedBy::RunnerSignal(libc::SIGTERM));
    for (blow, by) in [(Interrupt, player.ending_by(Withdrawal::Interrupt)), sigterm] {
        hook::open(player)?;
        hook::behave(player, Hook::Hangs)?;
        player.play_all([EnsureTurn, AskUnderHook])?;
        player.play(ExpectEnd { by }.about(HOOK))?;
        player.play_all([blow, AwaitRunnersEnd])?;
        player.play(AwaitAftermath.about(HOOK))?;
        player.play(Abandon)?;
    }
    Ok(())
}
