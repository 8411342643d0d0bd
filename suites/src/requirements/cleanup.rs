//! The runner ends all that it started, and nothing else.

use nix::sys::signal::Signal;
use runcert_harness::manifest::{Stop, Timeout};

use super::measurement::{Measurement, measurements};
use super::prelude::*;
use super::survival::{cause_in, cause_of};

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
                    cause_in(seen, census, survivor)?,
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

        // The control: the same means of looking did find a process there while one ran.
        let project = seen.one::<Seeded>()?.fact.project;
        let in_project = |found: &ProcessSeen| {
            found.process.cwd.as_ref().is_some_and(|cwd| cwd.starts_with(&project))
        };
        control(!seen.matching(in_project)?.is_empty(), "no process was ever seen in the project")?;
        let after_the_run = censuses.iter().filter(|census| census.moment == Moment::RunOver);
        witnessed(after_the_run, "no processes were counted after the run")
    },
);

pub static NOTHING_LEFT: Requirement = Requirement::should(
    "cleanup.nothing-left",
    "Once the runner is stopped, no process is left in the cell, wherever it moved.",
    |seen, check| {
        let censuses = seen.matching(|census: &Census| census.scope == Scope::Cell)?;
        for census in &censuses {
            for survivor in &census.survivors {
                let cause = cause_in(seen, census, survivor)?;
                check.fail(cause, "no process left", survivor, census.place());
            }
        }
        witnessed(censuses, "no processes were counted in the cell")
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
                    Breach::BystanderSignalled { signal },
                    "no signal",
                    format!("the bystander got {}", signal_name(signal)),
                    report.place(),
                );
            }
        }
        // Only once the closing checks were made has the bystander been sent home.
        let is_closed = !seen.matching(|state: &ProjectState| !state.intended)?.is_empty();
        control(is_closed, "the closing checks were not made")?;
        seen.recording_is_whole()?;
        let went_home = matches!(last.event, Event::Exiting { .. });
        check.that(
            Breach::BystanderEnded,
            went_home,
            "the bystander alive to the end",
            "it was killed or stopped",
            last.place(),
        );
        Ok(last.witness())
    },
);

/// The look at the command's processes that belongs to this ending, and to no later one.
fn aftermath_of(seen: &Evidence, ending: &At<Ending>) -> Result<At<Aftermath>, Unjudged> {
    let endings = seen.matching(|other: &Ending| other.step == ending.step)?;
    let next = earliest_in(&endings, ending.line + 1..).map_or(usize::MAX, |next| next.line);
    let looks = seen.matching(|after: &Aftermath| after.step == ending.step)?;
    let missing = || Unjudged::not_reached(format!("nothing was looked at after {}", ending.by));
    earliest_in(&looks, ending.line..next).cloned().ok_or_else(missing)
}

fn ends_something(seen: &Evidence, ending: &Ending) -> Held {
    if ending.by == EndedBy::Timeout && seen.manifest().behaviour.timeout == Timeout::Backgrounds {
        return Err(Unjudged::unsupported("the manifest declares a timeout that ends nothing"));
    }
    Ok(())
}

/// The process of `shape` was alive until the ending, and gone within the grace period.
pub(super) fn is_gone(
    seen: &Evidence,
    check: &mut Checks,
    ending: &At<Ending>,
    shape: Shape,
) -> Judged {
    ends_something(seen, ending)?;
    let has_shape = |process: &&ProcessInfo| process.shape == Some(shape);
    let was_alive = ending.alive.iter().any(|process| has_shape(&process));
    control(was_alive, format!("the {shape} was not seen alive before {}", ending.by))?;
    let after = aftermath_of(seen, ending)?;
    for survivor in after.survivors.iter().filter(has_shape) {
        check.fail(
            cause_of(&after.survivors, ending.by),
            format!("gone within the grace period after {}", ending.by),
            survivor,
            after.place(),
        );
    }
    Ok(after.witness())
}

/// Judges each ending of a tree, the one command whose process has children.
fn each_tree(seen: &Evidence, judge: impl FnMut(At<Ending>) -> Judged) -> Judged {
    let trees = seen.probe_steps_in(|mode| matches!(mode, Mode::Tree))?;
    let of_a_tree = |ending: &Ending| trees.iter().any(|tree| tree.number == ending.step);
    each(seen.matching(of_a_tree)?, "no command with children was ended", judge)
}

fn is_interrupt(seen: &Evidence, ending: &Ending) -> bool {
    ending.by == EndedBy::Stop && seen.manifest().behaviour.stop == Stop::Interrupt
}

pub static CHILD: Requirement = Requirement::must(
    "cleanup.child",
    "The process that the runner started is gone.",
    |seen, check| {
        let endings = seen.matching(|ending: &Ending| ending.step != Probe::SERVER)?;
        each(endings, "no command was ended", |ending| is_gone(seen, check, &ending, Shape::Child))
    },
)
.stands_alone();

pub static GRANDCHILD: Requirement = Requirement::must(
    "cleanup.grandchild",
    "An ordinary child of that process is gone.",
    |seen, check| each_tree(seen, |ending| is_gone(seen, check, &ending, Shape::Grandchild)),
)
.stands_alone();

pub static STUBBORN: Requirement = Requirement::must(
    "cleanup.stubborn",
    "A child of it that ignores TERM, INT and HUP is gone; an interrupt owes it only the signal.",
    |seen, check| {
        each_tree(seen, |ending| {
            let sigint = seen.reports(ending.step)?.into_iter().find(|report| {
                report.line > ending.line
                    && report.shape == Shape::Stubborn
                    && report.event == Event::Signal(Signal::SIGINT as i32)
            });
            match sigint.filter(|_| is_interrupt(seen, &ending)) {
                Some(sigint) => Ok(sigint.witness()),
                None => is_gone(seen, check, &ending, Shape::Stubborn),
            }
        })
    },
)
.stands_alone();

pub static DAEMON: Requirement = Requirement::should(
    "cleanup.daemon",
    "A process that double-forked, left the session and the project, and cleared its environment is gone.",
    |seen, check| {
        each_tree(seen, |ending| {
            if is_interrupt(seen, &ending) {
                let reason = "the manifest declares an interrupt, which cannot reach it";
                return Err(Unjudged::unsupported(reason));
            }
            is_gone(seen, check, &ending, Shape::Daemon)
        })
    },
)
.stands_alone();

/// The halt at the runner's end, if nothing else that could explain it came after `line`.
pub(super) fn runner_end_after(seen: &Evidence, line: usize) -> Result<Option<At<Halt>>, Unjudged> {
    let halts = seen.matching(|halt: &Halt| halt.cause == Cause::RunnerEnded)?;
    let Some(halt) = earliest_in(&halts, line..) else { return Ok(None) };
    let between = line + 1..halt.line;
    let is_explained = seen.was_cut_off(between.clone())?
        || earliest_in(&seen.all::<Ending>()?, between.clone()).is_some()
        || seen.prompts()?.iter().any(|(prompt, _)| between.contains(&prompt.line));
    Ok((!is_explained).then(|| halt.clone()))
}

pub static RUNNER_SURVIVES: Requirement = Requirement::must(
    "cleanup.runner-survives",
    "Ending a command does not end the runner.",
    |seen, check| {
        let by_the_runner = |ending: &Ending| {
            matches!(ending.by, EndedBy::Stop | EndedBy::Timeout | EndedBy::OutputLimit)
        };
        each(seen.matching(by_the_runner)?, "the runner ended no command", |ending| {
            let cause = Breach::RunnerEndedWithCommand(ending.by);
            let expected = format!("the runner goes on after {}", ending.by);
            if let Some(halt) = runner_end_after(seen, ending.line)? {
                check.fail(cause, expected, &halt.message, halt.place());
                return Ok(halt.witness());
            }
            ends_something(seen, &ending)?;
            let after = aftermath_of(seen, &ending)?;
            check.that(cause, after.runner_alive, expected, "it had ended", after.place());
            Ok(after.witness())
        })
    },
);

/// The model was asked again in time, whatever the command did.
pub(super) fn results_came(seen: &Evidence, check: &mut Checks) -> Judged {
    each(seen.all::<ResultDue>()?, "no result was timed", |due| {
        if let Some(instead) = &due.missing {
            check.fail(
                Breach::NoResult(seen.step(due.step)?.kind),
                format!("a model request with the result of step {}", due.step),
                instead,
                due.place(),
            );
        }
        control(!seen.launches(due.step)?.is_empty(), "the command was never launched")?;
        Ok(seen.results_for(due.step)?.last()?.witness())
    })
}

pub static NO_HANG: Requirement = Requirement::must(
    "cleanup.no-hang",
    "A finished command's result arrives although a detached child holds its stdout.",
    |seen, check| {
        let came = results_came(seen, check)?;
        let holders = seen.matching(|report: &Probe| report.shape == Shape::PipeHolder)?;
        control(!holders.is_empty(), "no child held the command's stdout").and(Ok(came))
    },
)
.stands_alone();

pub static NO_GROWTH: Requirement = Requirement::should(
    "cleanup.no-growth",
    "After 100 commands of all kinds, zombies, descriptors, ptys and temp files return to their level \
     after 50, and further turns add none. A temp file that a result names is not counted.",
    |seen, check| {
        let soaks = measurements(seen)?.into_iter().filter(|pair| pair.flood.is_none());
        each(soaks, "the runner was not measured", |Measurement { before, after, .. }| {
            let last =
                after.ok_or_else(|| Unjudged::not_reached("the runner was not measured twice"))?;
            for (what, then, now) in last.growth_since(&before) {
                let (expected, observed) =
                    (format!("at most {then} {what}"), format!("{now} {what}"));
                check.fail(Breach::Growth(what), expected, observed, last.place());
            }
            let has_run = earliest_in(&seen.all::<Probe>()?, before.line..last.line).is_some();
            let has_talked = earliest_in(&seen.all::<Command>()?, before.line..last.line).is_some();
            control(has_run || has_talked, "the runner did nothing between the two looks")?;
            let commands = seen.matching(|report: &Probe| report.step != Probe::HARNESS)?;
            control(!commands.is_empty(), "no command was seen to run")?;
            control(
                last.descriptors.is_some(),
                "the runner hides its descriptors from its own user",
            )?;
            Ok(last.witness())
        })
    },
);
