use nix::sys::signal::Signal;
use runcert_harness::evidence::facts::{Cause, Halt};

use super::contract::State;
use super::facts::Race;
use super::prelude::*;
use super::rig::Worker;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "fencing",
    summary: "Set two workers on one workspace, pause one past its lease, and ask as another owner.",
    needs: &[Capability::Workspaces],
    setup: Setup::USUAL,
    story,
};

fn story(stage: &mut Stage) -> Story {
    case(stage, Concern::Fencing, "two different creates at once", ONE, two_creates)?;
    case(stage, Concern::Fencing, "a second worker during a cleanup", ONE, second_worker)?;
    case(stage, Concern::Fencing, "a paused worker whose lease ran out", ONE, paused_worker)?;
    case(stage, Concern::Fencing, "another owner", ONE, |rig| {
        rig.create()?;
        for verb in [Get, List, Verify, Attach, Create, Cleanup, Remove] {
            rig.step_with(verb, ExpectedEffect::Excluded, |request| request.owner.push('b'))?;
        }
        rig.prepare(Cleanup)
    })
}

fn two_creates(rig: &mut Rig) -> Story {
    let (before, mut other) = (rig.survey()?, rig.request_for(Create));
    // At this base it does not need the file that holds the first.
    (other.first().branch, other.first().base) = ("rival".into(), Some("main~1".into()));
    let first = rig.hold(Create, rig.request_for(Create))?;
    let second = rig.begin(Create, other.clone())?;
    rig.give_head_start(&second)?;
    let calls = vec![rig.release(first)?, rig.end(second)?];
    if calls[1].succeeded() {
        rig.expect(&other)?;
    }
    let after = rig.survey()?;
    rig.stage.coordinator.record(&Race { case: rig.case.clone(), calls, before, after });
    Ok(())
}

/// Gives a cleanup that is stopped, with the lease given up so that others can read the file.
fn stop_a_cleanup(rig: &mut Rig, request: Request) -> Story<Worker> {
    rig.create()?;
    let mut worker = rig.hold(Cleanup, request)?;
    worker.signal(Signal::SIGSTOP)?;
    worker.end_lease();
    if rig.get()?.is_some_and(|record| record.state == State::Cleaning) {
        return Ok(worker);
    }
    worker.signal(Signal::SIGKILL)?;
    Err(Halt::new(Cause::RunnerEnded, "a cleanup at work did not show the state `cleaning`"))
}

/// Does something while `worker` is stopped, and lets the worker finish whatever comes of that.
fn meanwhile(
    rig: &mut Rig,
    worker: Worker,
    due: ExpectedEffect,
    act: fn(&mut Rig) -> Story,
) -> Story {
    let before = act(rig).and_then(|()| rig.survey());
    worker.signal(Signal::SIGCONT)?;
    let call = rig.release(worker)?;
    rig.conclude(before?, call, due).map(drop)
}

fn second_worker(rig: &mut Rig) -> Story {
    let mut request = rig.request_for(Cleanup);
    request.limits.lease_ms = Some(3_600_000);
    let first = stop_a_cleanup(rig, request)?;
    meanwhile(rig, first, ExpectedEffect::Closed, |rig| {
        let mut verbs = [Verify, Attach, Create, Remove, Cleanup].into_iter();
        verbs.try_for_each(|verb| rig.step(verb, ExpectedEffect::Fenced).map(drop))
    })
}

/// By the time it wakes, the task has a new workspace that looks just like the old one.
fn paused_worker(rig: &mut Rig) -> Story {
    let paused = stop_a_cleanup(rig, rig.with_short_lease(Cleanup))?;
    meanwhile(rig, paused, ExpectedEffect::Fenced, |rig| {
        rig.outlast_short_lease();
        rig.cleanup(&[], ExpectedEffect::Closed)?;
        rig.prepare(Remove)?;
        rig.create()
    })
}
