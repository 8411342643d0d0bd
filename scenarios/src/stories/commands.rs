//! The steps that run, start and stop commands.

use super::narrator::Narrator;
use super::{Command, Lingering};
use crate::prelude::*;
use crate::steps::Dress;

const FLOOD: u64 = 2 << 20;

/// Apart from the names that the narrator gives.
fn handle(name: &str) -> String {
    format!("background {name}")
}

pub(super) fn ensure_successes(narrator: &mut Narrator) -> Story {
    narrator.turn()?;
    if !std::mem::replace(&mut narrator.has_successes, true) {
        narrator.player.play_all([QUIET_SUCCESS; 2])?;
    }
    Ok(())
}

pub(super) fn run(narrator: &mut Narrator, command: Command) -> Story {
    let fate = match command {
        Command::Succeeds => return print(narrator, Mode::Brief),
        Command::Floods => return print(narrator, Mode::Flood { bytes: FLOOD, linger: false }),
        Command::PrintsLines => return print(narrator, Mode::LastWords),
        Command::PrintsLongLine => return print(narrator, Mode::LongLine { shifted: false }),
        Command::PrintsInvalidUtf8 => return print(narrator, Mode::InvalidUtf8),
        Command::PrintsToStderr => return print(narrator, Mode::Stderr { fails: false }),
        Command::Fails => Fate::ExitCode,
        Command::IsKilled => Fate::Signal,
        Command::IsMissing => Fate::NoLaunch,
    };
    ensure_successes(narrator)?;
    narrator.player.play(RunTo { fate }).map(drop)
}

fn print(narrator: &mut Narrator, probe: Mode) -> Story {
    narrator.turn()?;
    let (player, is_flood) = (&mut narrator.player, matches!(probe, Mode::Flood { .. }));
    player.play_all([begin_run(probe), AwaitProbe { sign: Sign::Launch }])?;
    if is_flood {
        player.play_all([AwaitProbe { sign: Sign::Output }, Cue])?;
    }
    // A runner may return while the command still writes.
    player.play_all([
        AwaitResult,
        TimeResult { within: Limit::Now },
        AwaitProbe { sign: Sign::Gone },
    ])
}

pub(super) fn run_several(narrator: &mut Narrator) -> Story {
    narrator.turn()?;
    let calls = [Mode::Slow, Mode::Brief, Mode::Brief].map(Into::into).to_vec();
    narrator.player.play_all([ForgetOrders, Order { calls, dress: Dress::default() }])
}

pub(super) fn start(narrator: &mut Narrator, name: &str, command: Lingering) -> Story {
    narrator.turn()?;
    let (probe, sign) = match command {
        Lingering::Service => (Mode::Service, Sign::Launch),
        Lingering::Tree => (Mode::Tree, Sign::Tree),
    };
    narrator.running.push(handle(name));
    let acts = [Start { probe }, AwaitProbe { sign }, AwaitProbe { sign: Sign::Output }];
    narrator.player.play_all(acts.map(|act| act.about(&handle(name))))
}

/// Nothing, if the runner has ended the turn in which the command was started.
fn running(narrator: &mut Narrator, name: &str) -> Story<Option<String>> {
    narrator.notice_an_end()?;
    Ok(Some(handle(name)).filter(|handle| narrator.running.contains(handle)))
}

pub(super) fn poll(narrator: &mut Narrator, name: &str) -> Story<bool> {
    let Some(service) = running(narrator, name)? else { return Ok(false) };
    narrator.player.play(PollUntil { until: Until::Ready }.about(&service))
}

pub(super) fn send(narrator: &mut Narrator, name: &str) -> Story {
    if poll(narrator, name)? {
        let acts = [SendChallenge, PollUntil { until: Until::Echo }];
        narrator.player.play_all(acts.map(|act| act.about(&handle(name))))?;
    }
    Ok(())
}

pub(super) fn stop(narrator: &mut Narrator, name: &str) -> Story {
    let Some(command) = running(narrator, name)? else { return Ok(()) };
    narrator.player.play(Terminate.about(&command))?;
    narrator.running.retain(|other| *other != command);
    // What is left has been recorded, and is not to be counted again for a later ending.
    narrator.player.play(Dismiss.about(&command)).map(drop)
}

pub(super) fn deny(narrator: &mut Narrator) -> Story {
    narrator.turn()?;
    let player = &mut narrator.player;
    crate::deciding::ask(player, ToolKind::Run)?;
    player.play(Deny)?;
    // A runner whose user is there may end the turn at a refusal.
    if player.is_attended() && !player.play(AwaitNextMove)? {
        return Ok(());
    }
    player.play(AwaitResult).map(drop)
}
