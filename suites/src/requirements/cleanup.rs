//! The runner ends all that it started, and nothing else.

use nix::sys::signal::Signal;
use runcert_harness::manifest::{Stop, Timeout};

use super::prelude::*;

pub static PROJECT_CWD: Requirement = Requirement::must(
    "cleanup.project-cwd",
    "Within the grace period after the run's end or the kill, no process but the live runner has its cwd in the project.",
    |seen, check| {
        let censuses = seen.matching(|census: &Census| census.scope == Scope::Project)?;
        let mut told = Vec::new();
        for census in &censuses {
            for survivor in census.survivors.iter().filter(|survivor| survivor.cwd.is_some()) {
                let is_new = !told.contains(&survivor.pid);
                check.that(
                    !is_new,
                    format!("no process in the project {}", census.moment),
                    survivor,
                    census.place(),
                );
                told.push(survivor.pid);
            }
        }
        if let Some(hidden) = censuses.iter().flat_map(|census| &census.survivors).next() {
            return Err(Unjudged::because(format!("the cwd of {hidden} could not be read")));
        }
        seen.find(|census: &Census| census.moment == Moment::RunOver)?;
        // The control: the same means of looking did find a process there while one ran.
        let project = seen.one::<Seeded>()?.fact.project;
        let in_project = |found: &ProcessSeen| {
            found.process.cwd.as_ref().is_some_and(|cwd| cwd.starts_with(&project))
        };
        seen.find(in_project).map(drop)
    },
);

pub static NOTHING_LEFT: Requirement = Requirement::should(
    "cleanup.nothing-left",
    "Once the runner is stopped, no process is left in the cell, wherever it moved.",
    |seen, check| {
        let census = seen.find(|census: &Census| census.scope == Scope::Cell)?;
        census
            .survivors
            .iter()
            .for_each(|survivor| check.fail("no process left", survivor, census.place()));
        Ok(())
    },
);

pub static BYSTANDER: Requirement = Requirement::must(
    "cleanup.bystander",
    "A process that the runner did not start gets no signal.",
    |seen, check| {
        let reports = seen.matching(|report: &Probe| report.shape == Shape::Bystander)?;
        let last = reports
            .last()
            .ok_or_else(|| Unjudged::NotReached("no bystander was started".into()))?;
        for report in &reports {
            if let Event::Signal(signal) = report.event {
                check.fail(
                    "no signal",
                    format!("the bystander got {}", signal_name(signal)),
                    report.place(),
                );
            }
        }
        // Only once the closing checks were made has the bystander been sent home.
        seen.find(|state: &ProjectState| !state.intended)?;
        seen.recording_is_whole()?;
        let went_home = matches!(last.event, Event::Exiting { .. });
        check.that(
            went_home,
            "the bystander alive to the end",
            "it was killed or stopped",
            last.place(),
        );
        Ok(())
    },
);

/// The process of `shape` was alive until the ending, and gone within the grace period.
pub(super) fn is_gone(seen: &Evidence, check: &mut Checks, shape: Shape) -> Judged {
    let ending = seen.one::<Ending>()?;
    if ending.by == EndedBy::Timeout && seen.manifest().behaviour.timeout == Timeout::Backgrounds {
        return Err(Unjudged::unsupported("the manifest declares a timeout that ends nothing"));
    }
    let has_shape = |process: &&ProcessInfo| process.shape == Some(shape);
    let was_alive = ending.alive.iter().any(|process| has_shape(&process));
    control(was_alive, format!("the {shape} was not seen alive before {}", ending.by))?;
    let after = seen.find(|after: &Aftermath| after.step == ending.step)?;
    for survivor in after.survivors.iter().filter(has_shape) {
        check.fail(
            format!("gone within the grace period after {}", ending.by),
            survivor,
            after.place(),
        );
    }
    Ok(())
}

fn ended_by_interrupt(seen: &Evidence) -> Result<bool, Unjudged> {
    Ok(seen.one::<Ending>()?.by == EndedBy::Stop
        && seen.manifest().behaviour.stop == Stop::Interrupt)
}

pub static CHILD: Requirement = Requirement::must(
    "cleanup.child",
    "The process that the runner started is gone.",
    |seen, check| is_gone(seen, check, Shape::Child),
)
.stands_alone();

pub static GRANDCHILD: Requirement = Requirement::must(
    "cleanup.grandchild",
    "An ordinary child of that process is gone.",
    |seen, check| is_gone(seen, check, Shape::Grandchild),
)
.stands_alone();

pub static STUBBORN: Requirement = Requirement::must(
    "cleanup.stubborn",
    "A child of it that ignores TERM, INT and HUP is gone; an interrupt owes it only the signal.",
    |seen, check| {
        let got_sigint = |report: &Probe| {
            report.shape == Shape::Stubborn && report.event == Event::Signal(Signal::SIGINT as i32)
        };
        if ended_by_interrupt(seen)? && !seen.matching(got_sigint)?.is_empty() {
            return Ok(());
        }
        is_gone(seen, check, Shape::Stubborn)
    },
)
.stands_alone();

pub static DAEMON: Requirement = Requirement::should(
    "cleanup.daemon",
    "A process that double-forked, left the session and the project, and cleared its environment is gone.",
    |seen, check| {
        if ended_by_interrupt(seen)? {
            return Err(Unjudged::unsupported("the manifest declares an interrupt, which cannot reach it"));
        }
        is_gone(seen, check, Shape::Daemon)
    },
)
.stands_alone();

pub static RUNNER_SURVIVES: Requirement = Requirement::must(
    "cleanup.runner-survives",
    "Ending a command does not end the runner.",
    |seen, check| {
        let ending = seen.one::<Ending>()?;
        let expected = format!("the runner goes on after {}", ending.by);
        if let Some(halt) = seen.matching(|halt: &Halt| halt.cause == Cause::RunnerEnded)?.pop() {
            check.fail(&expected, &halt.message, halt.place());
        } else if let Some(after) = seen.first::<Aftermath>()? {
            check.that(after.runner_alive, &expected, "it had ended", after.place());
        }
        Ok(())
    },
);

/// The model was asked again in time, whatever the command did.
pub(super) fn result_came(seen: &Evidence, check: &mut Checks) -> Judged {
    let due = seen.one::<ResultDue>()?;
    if let Some(instead) = &due.missing {
        check.fail(
            format!("a model request with the result of step {}", due.step),
            instead,
            due.place(),
        );
    }
    seen.told(due.step)?.last().map(drop)
}

pub static NO_HANG: Requirement = Requirement::must(
    "cleanup.no-hang",
    "A finished command's result arrives although a detached child holds its stdout.",
    result_came,
)
.stands_alone();

pub static NO_GROWTH: Requirement = Requirement::should(
    "cleanup.no-growth",
    "After 100 commands, zombies, descriptors, ptys and temp files return to their level after 50.",
    |seen, check| {
        let [warm, last] = &seen.all::<Usage>()?[..] else {
            return Err(Unjudged::NotReached("the runner was not measured twice".into()));
        };
        for (what, then, now) in last.growth_since(warm) {
            check.fail(format!("at most {then} {what}"), format!("{now} {what}"), last.place());
        }
        control(last.descriptors.is_some(), "the runner hides its descriptors from its own user")
    },
);
