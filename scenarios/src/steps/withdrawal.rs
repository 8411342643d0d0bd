//! The user breaks off a turn or goes away, and the model goes on offering work.

use std::time::{Duration, Instant};

use runcert_harness::cell::is_connected_from;
use runcert_harness::evidence::facts::{Decision, ToolCall};
use runcert_harness::manifest::ToolKind;
use runcert_harness::model::{Errand, Handle};
use runcert_harness::stage::{Stage, Story};
use runcert_probe::Mode;
use serde::{Deserialize, Serialize};

use super::calls::launch_of;
use super::endings::{Blow, strike_after};
use super::requests::waiting;
use super::{Sign, Withdrawal, exchange, probe};

runcert_harness::facts!(Withdrawn = "withdrawn");

/// How things stood once the runner had stopped for the user's sake, or the grace period was over.
#[derive(Clone, Serialize, Deserialize)]
pub struct Withdrawn {
    /// How the turn ended, if it did.
    pub turn: Option<String>,
    pub runner_is_gone: bool,
}

/// No event says that the runner has heard, nor that it leaves a call alone.
const PATIENCE: Duration = Duration::from_secs(3);
const OFFERS: usize = 3;

fn run_of(stage: &mut Stage, command: &mut Handle, probe: Mode) -> Story<ToolCall> {
    let launch = launch_of(stage, Some(probe), &[])?;
    exchange::word(stage, command, Errand::Launch(ToolKind::Run, launch))
}

/// A runner starts the second call beside the first, or has it wait. It gets the time for either.
pub(super) fn begin_with_another(stage: &mut Stage, command: &mut Handle, first: Mode) -> Story {
    *command = Handle::default();
    let calls =
        [run_of(stage, command, first)?, run_of(stage, &mut Handle::default(), Mode::Brief)?];
    let asked = Instant::now();
    exchange::send(stage, &calls, exchange::reply_of(&calls))?;
    (command.number, command.pending) = (calls[0].number, Some(calls[0].clone()));
    probe::await_sign(stage, command, Sign::Launch)?;
    let patience = asked.elapsed() + stage.coordinator.scaled(PATIENCE) / 3;
    let has_started = || stage.watch.probes.reported(calls[1].number, |_| true);
    stage.coordinator.until(patience, has_started).map(drop)
}

/// False if the turn goes on, or the runner is gone.
pub(super) fn withdraw(stage: &mut Stage, command: &mut Handle, how: Withdrawal) -> Story<bool> {
    if let Some((call, action)) = command.pending.take().zip(stage.driver.permission_request(true)?)
    {
        stage.coordinator.record(&Decision { step: call.number, action, approved: false });
    }
    strike_after(stage, Blow::ByTheUser(how), |_| ())?;
    let coordinator = stage.coordinator.clone();
    let is_gone = |stage: &Stage| {
        stage.driver.launched().is_some_and(|launch| launch.exit().is_some())
            && stage.driver.runner().is_none_or(|runner| !runner.is_alive())
    };
    let has_stopped = |stage: &Stage| match how {
        Withdrawal::Interrupt => stage.driver.ended().is_some(),
        Withdrawal::HangUp => is_gone(stage),
    };
    let patience = coordinator.scaled(PATIENCE);
    coordinator.until(patience, || has_stopped(stage))?;
    for _ in 0..OFFERS {
        if !stage.model.held().is_ok_and(|turn| is_connected_from(turn.port())) {
            coordinator.within_grace(|| has_stopped(stage) || waiting(stage) > 0)?;
            coordinator.settle()?;
            if waiting(stage) == 0 || stage.model.hold_next().is_none() {
                break;
            }
        }
        let call = [run_of(stage, &mut Handle::default(), Mode::Brief)?];
        exchange::send(stage, &call, exchange::reply_of(&call))?;
        let has_started = || stage.watch.probes.reported(call[0].number, |_| true);
        coordinator.until(patience, || has_started() || waiting(stage) > 0 || is_gone(stage))?;
    }
    stage.model.attend();
    stage.model.leave_unattended();
    coordinator.within_grace(|| has_stopped(stage))?;
    stage.watch.probes.catch_up()?;
    let withdrawn = Withdrawn { turn: stage.driver.ended(), runner_is_gone: is_gone(stage) };
    stage.driver.take_note();
    coordinator.record(&withdrawn);
    Ok(withdrawn.turn.is_some() && !withdrawn.runner_is_gone)
}
