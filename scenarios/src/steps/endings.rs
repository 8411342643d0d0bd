//! Ends a command or the runner, and records what is left.

use std::time::Duration;

use nix::libc;
use nix::sys::signal::Signal;
use nix::unistd::getpgid;
use runcert_harness::cell::Process;
use runcert_harness::evidence::facts::{
    Aftermath, Cause, EndedBy, Ending, Moment, Scope, Signalled,
};
use runcert_harness::manifest::{Door, Stop, Timeout};
use runcert_harness::model::{Errand, Handle, Model};
use runcert_harness::stage::{Stage, Story};
use runcert_probe::Shape;

use super::Withdrawal;
use super::calls::{await_result, follow_up};
use super::facts::RunnerStopped;
use super::requests::halt;

/// A runner may hold a command in its first moments otherwise than one that has turned out to be
/// long, and it is the long ones that users end.
const FIRST_MOMENTS: Duration = Duration::from_secs(1);

pub(super) fn expect(stage: &Stage, command: u32, by: EndedBy) -> Story {
    let (coordinator, probes) = (&stage.coordinator, &stage.watch.probes);
    let has_tree = || probes.alive(command).iter().any(|it| it.shape == Some(Shape::Grandchild));
    if by != EndedBy::Timeout {
        coordinator.until(FIRST_MOMENTS, || !has_tree())?;
    }
    probes.catch_up()?;
    coordinator.record(&Ending { step: command, by, alive: probes.alive(command) });
    let timeout = stage.setup.command_timeout(stage.job.conditions.timeout_scale);
    coordinator.begin_grace(if by == EndedBy::Timeout { timeout } else { Duration::ZERO });
    Ok(())
}

/// Only the processes of an `awaited` shape are waited for; all that stay are recorded.
pub(super) fn await_aftermath(
    stage: &Stage,
    command: u32,
    awaited: impl Fn(Shape) -> bool,
) -> Story {
    let probes = &stage.watch.probes;
    stage.watch.survivors.outlast_grace(|| {
        Ok(probes
            .alive(command)
            .into_iter()
            .filter(|one| one.shape.is_some_and(&awaited))
            .collect())
    })?;
    probes.catch_up()?;
    let runner_alive = stage.driver.runner().is_some_and(Process::is_alive);
    stage.coordinator.record(&Aftermath {
        step: command,
        survivors: probes.alive(command),
        runner_alive,
    });
    Ok(())
}

/// The grace period begins with the acknowledgement.
pub(super) fn terminate(stage: &mut Stage, command: &mut Handle) -> Story {
    expect(stage, command.number, EndedBy::Stop)?;
    follow_up(stage, command, Errand::Terminate)?;
    stage.coordinator.begin_grace(Duration::ZERO);
    // An interrupt is not waited on to end what ignores it or left its reach.
    let is_thorough = stage.manifest.behaviour.stop == Stop::Terminate;
    await_aftermath(stage, command.number, |shape| {
        is_thorough || matches!(shape, Shape::Child | Shape::Grandchild)
    })
}

pub(super) fn await_timeout(stage: &mut Stage, command: &mut Handle) -> Story {
    expect(stage, command.number, EndedBy::Timeout)?;
    if stage.manifest.behaviour.timeout != Timeout::Backgrounds {
        await_aftermath(stage, command.number, |_| true)?;
    }
    await_result(stage, command)
}

/// The grace period begins anew when the runner has ended.
pub(super) fn await_runners_end(stage: &Stage) -> Story<bool> {
    let Stage { coordinator, driver, .. } = stage;
    let is_over = || driver.ended().is_some() || driver.runner().is_none_or(|it| !it.is_alive());
    let has_ended = coordinator.within_grace(is_over)?;
    coordinator.record(&RunnerStopped { has_ended });
    if has_ended {
        coordinator.begin_grace(Duration::ZERO);
    }
    Ok(has_ended)
}

/// Whether the launch ends within the grace period.
pub(super) fn await_launchs_end(stage: &Stage) -> Story<bool> {
    let has_ended = || stage.driver.launched().is_some_and(|launch| launch.exit().is_some());
    stage.coordinator.within_grace(has_ended)
}

pub(super) fn ending_by(stage: &Stage, how: Withdrawal) -> EndedBy {
    match (stage.manifest.driver, how) {
        (Door::Headless, Withdrawal::Interrupt) => EndedBy::RunnerSignal(libc::SIGINT),
        (Door::Headless, Withdrawal::HangUp) => EndedBy::RunnerSignal(libc::SIGHUP),
        (Door::Acp, Withdrawal::Interrupt) => EndedBy::Cancel,
        (Door::Acp, Withdrawal::HangUp) => EndedBy::EditorGone,
        (Door::Terminal, Withdrawal::Interrupt) => EndedBy::InterruptKey,
        (Door::Terminal, Withdrawal::HangUp) => EndedBy::TerminalGone,
    }
}

#[derive(Clone, Copy)]
pub(super) enum Blow {
    ByTheUser(Withdrawal),
    ToTheRunner(Signal),
    ToItsGroup(Signal),
    ToTheWrapper,
}

pub(super) fn interrupt(stage: &mut Stage) -> Story {
    strike(stage, Blow::ByTheUser(Withdrawal::Interrupt))
}

pub(super) fn kill(stage: &mut Stage, signal: super::Signal) -> Story {
    strike(stage, Blow::ToTheRunner(Signal::try_from(signal as i32)?))
}

pub(super) fn hang_up(stage: &mut Stage) -> Story {
    strike(stage, Blow::ToItsGroup(Signal::SIGHUP))
}

pub(super) fn kill_wrapper(stage: &mut Stage) -> Story {
    strike(stage, Blow::ToTheWrapper)
}

fn strike(stage: &mut Stage, blow: Blow) -> Story {
    strike_after(stage, blow, Model::leave_unattended)
}

/// `prepare` settles what becomes of the requests that follow.
pub(super) fn strike_after(stage: &mut Stage, blow: Blow, prepare: fn(&Model)) -> Story {
    let instead = match blow {
        Blow::ByTheUser(how) if !stage.manifest.driver.is_headless() => Some(ending_by(stage, how)),
        _ => None,
    };
    let (target, signal) = match blow {
        Blow::ByTheUser(Withdrawal::Interrupt) => (stage.driver.runner(), Signal::SIGINT),
        Blow::ByTheUser(Withdrawal::HangUp) => (stage.driver.runner(), Signal::SIGHUP),
        Blow::ToTheRunner(signal) | Blow::ToItsGroup(signal) => (stage.driver.runner(), signal),
        Blow::ToTheWrapper => {
            (stage.driver.launched().map(|command| &command.process), Signal::SIGKILL)
        }
    };
    let gone =
        || halt(stage, Cause::RunnerEnded, format!("the runner ended before {signal} was sent"));
    let target = target.filter(|process| process.is_alive()).cloned().ok_or_else(gone)?;
    let Stage { coordinator, driver, model, watch, .. } = stage;
    // What follows is for the runner to get right, so the script takes over.
    model.hand_to_script();
    watch.inspect(Moment::BeforeKill)?;
    prepare(model);
    watch.probes.catch_up()?;
    let (pid, wrapper) = (target.pid().as_raw(), matches!(blow, Blow::ToTheWrapper));
    coordinator.record(&Signalled { pid, signal: signal as i32, wrapper, instead });
    match blow {
        Blow::ByTheUser(Withdrawal::Interrupt) => driver.interrupt()?,
        Blow::ByTheUser(Withdrawal::HangUp) => driver.hang_up()?,
        Blow::ToItsGroup(_) => {
            // The group may be the bystander's, which is not listed here.
            let (group, everyone) =
                (getpgid(Some(target.pid()))?, watch.survivors.now_in(Scope::Cell)?);
            let mut members = Vec::from_iter(everyone.iter().filter_map(Process::open_described));
            members.retain(|process| getpgid(Some(process.pid())) == Ok(group));
            members.iter().try_for_each(|member| member.signal(signal))?;
        }
        _ => target.signal(signal)?,
    }
    coordinator.begin_grace(Duration::ZERO);
    if signal == Signal::SIGKILL {
        coordinator.sees_exit(&target, coordinator.step_limit());
    }
    watch.inspect(Moment::AfterKill)
}
