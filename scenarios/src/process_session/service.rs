//! The conversation with the probe's service, in the pieces that the stories share.

use crate::prelude::*;

pub(super) fn start(player: &mut Player) -> Story {
    player.play_all([Prompt, Start { probe: Mode::Service }, AwaitProbe { sign: Sign::Output }])?;
    read(player, Until::Ready, "the ready line (see process.readiness)")
}

pub(super) fn challenge(player: &mut Player) -> Story {
    player.play(SendChallenge)?;
    read(player, Until::Echo, "the echo line (see process.challenge and process.echo)")
}

pub(super) fn stop_and_answer(player: &mut Player) -> Story {
    let stopped = PollUntil { until: Until::Stopped };
    player.play_all([
        ExpectStatus { status: ProcessStatus::Terminated },
        Terminate,
        stopped,
        Answer,
    ])
}

fn read(player: &mut Player, until: Until, line: &str) -> Story {
    if player.play(PollUntil { until })? {
        return Ok(());
    }
    let said = player.command().last_said();
    Err(Halt::new(
        Cause::Deadline,
        format!("the model never read {line}; it was last told: {said}"),
    ))
}
