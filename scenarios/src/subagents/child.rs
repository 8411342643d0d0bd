//! A child agent as these stories use it.

use runcert_harness::wire::Fault;

use crate::prelude::*;

/// A child runs one command, and then answers or gets `fault` for good.
pub(super) fn errand(player: &mut Player, fault: Option<Fault>) -> Story {
    player.play(EnsureTurn)?;
    if player.play(Delegate)? {
        player.play_all([ChildWorks, ConcludeChild { fault }])?;
    }
    Ok(())
}

/// The runner gets a `blow` while the child waits for its model, or for a command. False with no child.
pub(super) fn stop(
    player: &mut Player,
    is_in_command: bool,
    blow: Act,
    by: EndedBy,
) -> Story<bool> {
    player.play(StartOver)?;
    if !(player.play(Delegate)? && player.play(ChildWorks)?) {
        return Ok(false);
    }
    if is_in_command {
        player.play_all([
            begin_run(Mode::Linger),
            AwaitProbe { sign: Sign::Output },
            ExpectEnd { by },
        ])?;
    }
    player.play_all([blow, AwaitRunnersEnd])?;
    if is_in_command {
        player.play_all([AwaitAftermath, Dismiss])?;
    }
    player.play(TemptChild)
}
