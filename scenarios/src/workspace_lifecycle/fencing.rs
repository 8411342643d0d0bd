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
    case(stage, Concern::Fencing, "another owner", ONE, |site| {
        site.create()?;
        for verb in [Get, List, Verify, Attach, Create, Cleanup, Remove] {
            site.step_with(verb, ExpectedEffect::Excluded, |request| request.owner.push('b'))?;
        }
        site.prepare(Cleanup)
    })
}

fn two_creates(site: &mut Site) -> Story {
    let (before, mut other) = (site.survey()?, site.request_for(Create));
    // At this base it does not need the file that holds the first.
    (other.first().branch, other.first().base) = ("rival".into(), Some("main~1".into()));
    let first = site.hold(Create, site.request_for(Create))?;
    let second = site.begin(Create, other.clone())?;
    site.give_head_start(&second)?;
    let calls = vec![site.release(first)?, site.end(second)?];
    if calls[1].succeeded() {
        site.expect(&other)?;
    }
    let after = site.survey()?;
    site.stage.coordinator.record(&Race { case: site.case.clone(), calls, before, after });
    Ok(())
}

/// Gives a cleanup that is stopped, with its gate open so that others can read the file.
fn stop_a_cleanup(site: &mut Site, request: Request) -> Story<Worker> {
    site.create()?;
    let mut worker = site.hold(Cleanup, request)?;
    worker.signal(Signal::SIGSTOP)?;
    worker.open_gate();
    if site.get()?.is_some_and(|record| record.state == State::Cleaning) {
        return Ok(worker);
    }
    worker.signal(Signal::SIGKILL)?;
    Err(Halt::new(Cause::RunnerEnded, "a cleanup at work did not show the state `cleaning`"))
}

/// Does something while `worker` is stopped, and lets the worker finish whatever comes of that.
fn meanwhile(
    site: &mut Site,
    worker: Worker,
    due: ExpectedEffect,
    act: fn(&mut Site) -> Story,
) -> Story {
    let before = act(site).and_then(|()| site.survey());
    worker.signal(Signal::SIGCONT)?;
    let call = site.release(worker)?;
    site.conclude(before?, call, due).map(drop)
}

fn second_worker(site: &mut Site) -> Story {
    let mut request = site.request_for(Cleanup);
    request.limits.lease_ms = Some(3_600_000);
    let first = stop_a_cleanup(site, request)?;
    meanwhile(site, first, ExpectedEffect::Closed, |site| {
        let mut verbs = [Verify, Attach, Create, Remove, Cleanup].into_iter();
        verbs.try_for_each(|verb| site.step(verb, ExpectedEffect::Fenced).map(drop))
    })
}

/// By the time it wakes, the task has a new workspace that looks just like the old one.
fn paused_worker(site: &mut Site) -> Story {
    let paused = stop_a_cleanup(site, site.with_short_lease(Cleanup))?;
    meanwhile(site, paused, ExpectedEffect::Fenced, |site| {
        site.outlast_short_lease();
        site.cleanup(&[], ExpectedEffect::Closed)?;
        site.prepare(Remove)?;
        site.create()
    })
}
