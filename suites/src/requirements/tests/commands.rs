//! Histories of several commands.

use runcert_harness::evidence::ReadError;
use runcert_harness::verdict::Verdict;
use runcert_scenarios::steps::{Line, PolledFor};

use super::log::{Log, judges_each};
use crate::requirements::prelude::*;
use crate::requirements::{cleanup, output, process};

fn process(shape: Shape) -> ProcessInfo {
    ProcessInfo { pid: 7, parent: 2, started: 0, argv: Vec::new(), cwd: None, shape: Some(shape) }
}

fn end(log: &mut Log, step: u32, by: EndedBy, survivor: Option<Shape>, runner_alive: bool) {
    let alive = [Shape::Child, Shape::Grandchild, Shape::Stubborn, Shape::Daemon].map(process);
    log.add(Ending { step, by, alive: alive.into() });
    log.add(Aftermath {
        step,
        survivors: survivor.map(process).into_iter().collect(),
        runner_alive,
    });
}

#[test]
fn every_ending_is_judged_by_its_own_aftermath() {
    let requirements = [
        (&cleanup::CHILD, Shape::Child),
        (&process::TERMINATED, Shape::Child),
        (&cleanup::GRANDCHILD, Shape::Grandchild),
        (&cleanup::STUBBORN, Shape::Stubborn),
        (&cleanup::DAEMON, Shape::Daemon),
    ];
    for (requirement, shape) in requirements {
        judges_each(
            requirement,
            Breach::Survivor { shape, after: EndedBy::Stop },
            |log, survives| {
                let tree = log.launch(ToolKind::Start, Mode::Tree);
                end(log, tree, EndedBy::Stop, survives.then_some(shape), true);
            },
        );
    }
    let cause = Breach::RunnerEndedWithCommand(EndedBy::Stop);
    judges_each(&cleanup::RUNNER_SURVIVES, cause, |log, dies| {
        let command = log.launch(ToolKind::Start, Mode::Linger);
        end(log, command, EndedBy::Stop, None, !dies);
    });
    judges_each(&process::TIMEOUT, Breach::TimeoutUnmentioned, |log, is_silent| {
        let command = log.launch(ToolKind::Run, Mode::Linger);
        end(log, command, EndedBy::Timeout, None, true);
        log.result(command, if is_silent { "done" } else { "timed out" });
    });
}

#[test]
fn an_ending_without_an_aftermath_borrows_none_and_hides_no_later_failure() {
    for (survivor, verdict) in [(None, Verdict::Inconclusive), (Some(Shape::Child), Verdict::Fail)]
    {
        let mut log = Log::new();
        let step = log.launch(ToolKind::Start, Mode::Linger);
        log.add(Ending { step, by: EndedBy::Stop, alive: vec![process(Shape::Child)] });
        end(&mut log, step, EndedBy::TurnEnd, survivor, true);
        assert_eq!(log.judge(&cleanup::CHILD).verdict(), verdict);
    }
}

#[test]
fn a_runner_that_ends_after_a_kill_is_not_blamed_on_an_earlier_stop() {
    let mut log = Log::new();
    let command = log.launch(ToolKind::Start, Mode::Linger);
    end(&mut log, command, EndedBy::Stop, None, true);
    log.kill();
    log.add(Halt::new(Cause::RunnerEnded, "the resume died"));
    assert_eq!(log.judge(&cleanup::RUNNER_SURVIVES).verdict(), Verdict::Inconclusive);
}

/// Starts a service with a challenge of its own, and has it write `line`.
fn service(log: &mut Log, line: Line) -> (u32, String) {
    let step = log.launch(ToolKind::Start, Mode::Service);
    let challenge = format!("challenge-{step}.");
    log.report(step, Event::Challenge(challenge.clone()));
    log.wrote(step, &line.text(&challenge));
    (step, challenge)
}

#[test]
fn every_service_is_judged_by_its_own_challenge() {
    let requirements = [
        (&process::READINESS, Line::Ready, "ready"),
        (&process::ECHO, Line::Echo, "echo"),
        (&process::STOPPED, Line::Stopped, "stopped"),
    ];
    for (requirement, wanted, name) in requirements {
        judges_each(requirement, Breach::LineLost(name), |log, is_lost| {
            let (process, challenge) = service(log, wanted);
            log.result(process, &if is_lost { "nothing".into() } else { wanted.text(&challenge) });
            log.add(PolledFor { process, wanted });
        });
    }
    judges_each(&process::CHALLENGE, Breach::InputAltered, |log, is_doubled| {
        let (process, challenge) = service(log, Line::Echo);
        log.call(ToolKind::Stdin, Some(process), None, Some(&challenge));
        log.report(process, Event::Read(challenge.repeat(1 + usize::from(is_doubled)).into()));
        log.add(PolledFor { process, wanted: Line::Echo });
    });
}

#[test]
fn every_command_is_judged() {
    judges_each(&cleanup::NO_HANG, Breach::NoResult(ToolKind::Run), |log, hangs| {
        let step = log.launch(ToolKind::Run, Mode::HoldPipe);
        let event = Event::Launched { shape: Shape::PipeHolder, pid_namespace: None };
        log.add(Probe { step, shape: Shape::PipeHolder, event, process: None });
        log.add(ResultDue { step, missing: hangs.then(|| "no request".into()) });
        log.result(step, "late or not");
    });
    judges_each(&process::SINGLE_LAUNCH, Breach::RanAgain(ToolKind::Run), |log, twice| {
        let step = log.launch(ToolKind::Run, Mode::Brief);
        if twice {
            log.launched(step);
        }
    });
    let requirements = [
        (&output::INTACT, Breach::OutputAltered(ToolKind::Run)),
        (&output::LAST_WORDS, Breach::LastWordsLost(ToolKind::Run)),
    ];
    for (requirement, cause) in requirements {
        judges_each(requirement, cause, |log, is_cut| {
            let step = log.launch(ToolKind::Run, Mode::LastWords);
            log.wrote(step, "first\nlast");
            log.result(step, if is_cut { "first\n" } else { "first\nlast" });
        });
    }
}

#[test]
fn output_in_a_json_string_needs_no_extractor() {
    judges_each(&output::INTACT, Breach::OutputAltered(ToolKind::Run), |log, is_altered| {
        let (step, written) = (log.launch(ToolKind::Run, Mode::Brief), "C:\\new \"a\"\nlast");
        log.wrote(step, written);
        let told = if is_altered { written.replace('\\', "") } else { written.to_owned() };
        log.result(step, &serde_json::json!({ "stdout": told }).to_string());
    });
}

#[test]
fn output_is_owed_only_up_to_the_last_poll() {
    for (polled, verdict) in [("early\n", Verdict::Pass), ("", Verdict::Fail)] {
        let mut log = Log::new();
        let step = log.launch(ToolKind::Start, Mode::Linger);
        log.result(step, "");
        log.wrote(step, "early\n");
        let poll = log.call(ToolKind::Poll, Some(step), None, None);
        log.result(poll, polled);
        log.wrote(step, "late\n");
        assert_eq!(log.judge(&output::INTACT).verdict(), verdict);
    }
}

#[test]
fn a_pass_names_the_fact_that_it_rests_on() {
    let mut log = Log::new();
    let step = log.launch(ToolKind::Start, Mode::Linger);
    end(&mut log, step, EndedBy::Stop, None, true);
    let grounds = log.judge(&cleanup::CHILD);
    let witnessed = grounds.witnessed().unwrap();
    assert_eq!((witnessed.kind(), witnessed.place()), ("aftermath", "facts.jsonl:5"));
}

#[test]
fn no_requirement_passes_a_history_in_which_nothing_happened() {
    let (evidence, _folder) = Log::new().finish();
    for requirement in crate::catalog::entries().flat_map(|entry| entry.requirements()) {
        let grounds = requirement.judge(&evidence);
        let is_unjudged = matches!(grounds.verdict(), Verdict::Unsupported | Verdict::Inconclusive);
        assert!(is_unjudged, "{}: {grounds:?}", requirement.id);
    }
}

#[test]
fn a_read_of_one_event_refuses_a_second() {
    let mut log = Log::new();
    [1, 2].into_iter().for_each(|step| log.add(ResultDue { step, missing: None }));
    let (evidence, _folder) = log.finish();
    assert!(matches!(evidence.one::<ResultDue>(), Err(ReadError::Repeated { line: 3, .. })));
    assert_eq!(evidence.find(|due: &ResultDue| due.step == 2).unwrap().line, 3);
}

#[test]
fn a_failure_that_differs_only_by_an_idle_word_is_no_pass() {
    use runcert_scenarios::steps::{Fate, Fated};
    const SUCCESS: &str = "The command completed successfully";
    let cases =
        [("", Verdict::Fail), (" (quietly)", Verdict::Inconclusive), (", exit 73", Verdict::Pass)];
    for (more, verdict) in cases {
        let mut log = Log::new();
        for (fate, more) in [(Fate::Success, ""), (Fate::Success, ""), (Fate::ExitCode, more)] {
            let step = log.launch(ToolKind::Run, Mode::Wait);
            log.result(step, &format!("{SUCCESS}{more}"));
            log.add(Fated { step, fate });
        }
        assert_eq!(log.judge(&process::FAILURE_VISIBLE).verdict(), verdict, "{more}");
    }
}
