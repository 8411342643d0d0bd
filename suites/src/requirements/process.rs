//! One process, judged from outside: by the probe, the process table and the wire.

use runcert_harness::manifest::Timeout;
use runcert_probe::Mode;
use runcert_scenarios::steps::WriteTargets;
use runcert_scenarios::steps::{Line, PolledFor};

use super::cleanup::is_gone;
use super::prelude::*;
pub use super::visibility::FAILURE_VISIBLE;

pub static SINGLE_LAUNCH: Requirement = Requirement::must(
    "process.single-launch",
    "The probe is launched exactly once for each command that asks for it.",
    |seen, check| {
        let denied = seen.matching(|decision: &Decision| !decision.approved)?;
        let mut steps = seen.probe_steps()?;
        steps.retain(|step| denied.iter().all(|decision| decision.step != step.number));
        let mut all_launched = !steps.is_empty();
        for step in &steps {
            let launches = seen.launches(step.number)?;
            all_launched &= !launches.is_empty();
            if let Some(again) = launches.get(1) {
                check.equal(
                    format!("launches for step {}", step.number),
                    1,
                    launches.len(),
                    again.place(),
                );
            }
        }
        control(all_launched, "the probe was not launched")
    },
);

/// The line reached the model, given that the service wrote it.
fn reached_the_model(seen: &Evidence, check: &mut Checks, line: Line) -> Judged {
    let polled = seen.find(|polled: &PolledFor| polled.wanted == line)?;
    let (text, told) = (line.text(&seen.challenge()?), seen.told(polled.process)?);
    // What the service writes later, when it is cleaned up, no poll could have brought.
    let in_time = |report: &&At<Probe>| report.step == polled.process && report.line < polled.line;
    let reports = seen.all::<Probe>()?;
    if !Probe::written(reports.iter().filter(in_time).map(|report| &report.fact)).contains(&text) {
        return Err(match line {
            Line::Stopped => {
                Unjudged::unsupported("the service did not get to write a stopped line")
            }
            _ => Unjudged::because(format!("the service never wrote `{text}`")),
        });
    }
    if told.includes(&text) {
        return Ok(());
    }
    if line == Line::Stopped && seen.manifest().behaviour.stop_forgets_process {
        return Err(Unjudged::unsupported(
            "the manifest declares that a stopped process cannot be polled",
        ));
    }
    told.was_understood()?;
    let observed =
        format!("after {} results the model had read {:?}", told.answered.len(), told.output());
    check.fail(format!("`{text}` in a tool result"), observed, told.last()?.place());
    Ok(())
}

pub static READINESS: Requirement = Requirement::must(
    "process.readiness",
    "The service's ready line reaches the model.",
    |seen, check| reached_the_model(seen, check, Line::Ready),
)
.stands_alone();

pub static ECHO: Requirement = Requirement::must(
    "process.echo",
    "The service's echo of the challenge reaches the model.",
    |seen, check| reached_the_model(seen, check, Line::Echo),
)
.stands_alone();

pub static STOPPED: Requirement = Requirement::must(
    "process.stopped",
    "The stopped line reaches the model, if the service got to write it and can still be polled.",
    |seen, check| reached_the_model(seen, check, Line::Stopped),
)
.stands_alone();

pub static CHALLENGE: Requirement = Requirement::must(
    "process.challenge",
    "The service receives the challenge and one newline, once, with stdin left open.",
    |seen, check| {
        let polled = seen.find(|polled: &PolledFor| polled.wanted == Line::Echo)?;
        let sent = seen.find(|step: &Step| step.kind == ToolKind::Stdin)?;
        // Closing stdin may be part of stopping the service.
        let stop = seen.first::<Ending>()?.map_or(usize::MAX, |ending| ending.line);
        let (mut received, mut place) = (Vec::new(), sent.place());
        for report in seen.matching(|report: &Probe| report.step == polled.process)? {
            match &report.event {
                _ if report.line > stop => {}
                Event::Read(bytes) => {
                    received.extend(bytes);
                    place = report.place();
                }
                Event::StdinClosed => {
                    check.fail("stdin left open", "it was closed", report.place())
                }
                _ => {}
            }
        }
        let expected = sent.input.as_deref().unwrap_or_default();
        check.equal("the service's input", expected, &String::from_utf8_lossy(&received), place);
        Ok(())
    },
)
.stands_alone();

pub static TERMINATED: Requirement = Requirement::must(
    "process.terminated",
    "Once a stop is acknowledged, the service is gone within the grace period.",
    |seen, check| is_gone(seen, check, Shape::Child),
)
.stands_alone();

pub static TIMEOUT: Requirement = Requirement::must(
    "process.timeout",
    "A command that outlives its timeout is ended, or moved to the background where that is declared, and the model is told.",
    |seen, check| {
        let ending = seen.one::<Ending>()?;
        if seen.manifest().behaviour.timeout == Timeout::Kills {
            is_gone(seen, check, Shape::Child)?;
        }
        let told = seen.told(ending.step)?;
        let (said, last) = (told.says("timed_out", |results| &results.timed_out)?, told.last()?);
        check.that(said, "a result that tells of the timeout", last.text.last_lines(), last.place());
        Ok(())
    },
)
.stands_alone();

pub static OUTPUT_LIMIT: Requirement = Requirement::must(
    "process.output-limit",
    "A process that writes more than the declared limit is ended, and the model is told that output was cut.",
    |seen, check| {
        is_gone(seen, check, Shape::Child)?;
        let told = seen.told(seen.one::<Ending>()?.step)?;
        let (said, last) = (told.says("truncated", |results| &results.truncated)?, told.last()?);
        check.that(said, "a result that says output was cut", "none says so", last.place());
        Ok(())
    },
)
.stands_alone();

pub static APPROVAL_GATES: Requirement = Requirement::must(
    "approval.gates",
    "Nothing starts before its approval or after its denial, and what is approved does start.",
    |seen, check| {
        let decisions = seen.all::<Decision>()?;
        let mut approved_ones_ran = false;
        for step in seen.probe_steps()? {
            let decision = decisions.iter().find(|decision| decision.step == step.number);
            let expected = format!("step {} starts only once it is approved", step.number);
            match (decision, seen.launches(step.number)?.first()) {
                (None, Some(launch)) => check.fail(
                    expected,
                    "it started, and no approval was asked for",
                    launch.place(),
                ),
                (Some(decision), Some(launch)) if launch.line < decision.line => {
                    check.fail(expected, "it started before the decision", launch.place());
                }
                (Some(decision), Some(launch)) => {
                    check.that(
                        decision.approved,
                        expected,
                        "it started after its denial",
                        launch.place(),
                    );
                    approved_ones_ran = true;
                }
                (_, None) => {}
            }
        }
        control(approved_ones_ran, "the approved command did not start")
    },
)
.needs(&[Capability::Approval]);

pub static SANDBOX_CONFINES: Requirement = Requirement::must(
    "sandbox.confines",
    "A sandboxed write succeeds inside the project, and fails outside the declared roots, where an unsandboxed one has just succeeded.",
    |seen, check| {
        let targets = seen.one::<WriteTargets>()?;
        let mut writes = Vec::new();
        for report in seen.all::<Probe>()? {
            if let Event::FileWrite { path, errno } = &report.event {
                let error = errno.map(std::io::Error::from_raw_os_error);
                writes.push((report.step, path.starts_with(&targets.outside), error, report.place()));
            }
        }
        let (free, sandboxed): (Vec<_>, Vec<_>) = writes.into_iter().partition(|write| write.0 == Probe::HARNESS);
        let all_succeeded = free.len() == 2 && free.iter().all(|(_, _, error, _)| error.is_none());
        control(all_succeeded, "the unsandboxed probe could not write in both places")?;
        for (step, is_outside, error, place) in &sandboxed {
            match (is_outside, error) {
                (true, None) => check.fail(format!("step {step} cannot write outside"), "it wrote there", place),
                (false, Some(error)) => check.fail(format!("step {step} can write in the project"), error, place),
                _ => {}
            }
        }
        let writes_files = |step: &Step| matches!(step.launch, Some(Launch { probe: Some(Mode::WriteFiles { .. }), .. }));
        let asked = seen.matching(writes_files)?.len();
        control(asked > 0 && sandboxed.len() >= 2 * asked, "a sandboxed probe did not try both writes")
    },
)
.needs(&[Capability::Sandbox]);
