//! Ends a command or the runner, and records what is left.

use std::time::Duration;

use nix::sys::signal::Signal;
use nix::unistd::getpgid;
use runcert_harness::cell::Process;
use runcert_harness::evidence::facts::{
    Aftermath, Cause, EndedBy, Ending, Moment, Scope, Signalled,
};
use runcert_harness::manifest::{Stop, Timeout};
use runcert_harness::model::{Errand, Handle};
use runcert_harness::stage::{Stage, Story};
use runcert_probe::Shape;

use super::calls::{await_result, follow_up};
use super::facts::RunnerStopped;
use super::requests::halt;

pub(super) fn expect(stage: &Stage, command: u32, by: EndedBy) -> Story {
    let (coordinator, probes) = (&stage.coordinator, &stage.watch.probes);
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
    let has_ended = coordinator.until(coordinator.grace_left(), is_over)?;
    coordinator.record(&RunnerStopped { has_ended });
    if has_ended {
        coordinator.begin_grace(Duration::ZERO);
    }
    Ok(has_ended)
}

enum Blow {
    Interrupt,
    ToTheRunner(Signal),
    ToItsGroup(Signal),
    ToTheWrapper,
}

pub(super) fn interrupt(stage: &mut Stage) -> Story {
    strike(stage, Blow::Interrupt)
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
    let (target, signal) = match blow {
        Blow::Interrupt => (stage.driver.runner(), Signal::SIGINT),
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
    model.leave_unattended();
    let (pid, wrapper) = (target.pid().as_raw(), matches!(blow, Blow::ToTheWrapper));
    coordinator.record(&Signalled { pid, signal: signal as i32, wrapper });
    match blow {
        Blow::Interrupt => driver.interrupt()?,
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
