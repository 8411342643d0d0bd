//! Histories of several runs, kills and recoveries.

use runcert_harness::verdict::Verdict;
use runcert_harness::wire::Item;
use runcert_scenarios::steps::{
    PidReused, Recalled, Recovered, Recovering, RivalResumes, SessionKept,
};

use super::log::{Log, judges_each};
use crate::requirements::prelude::*;
use crate::requirements::{resume, run};

#[test]
fn every_answer_is_judged_with_the_requests_up_to_the_next_prompt() {
    judges_each(&run::COMPLETES, Breach::TurnAfterAnswer, |log, goes_on| {
        log.prompt("run", "");
        log.add(Answer { text: None });
        if goes_on {
            log.request(RequestKind::Main);
        }
        log.add(RunOver { failure: None });
    });
    judges_each(&run::COMPLETES, Breach::TurnAfterAnswer, |log, has_every_tool| {
        let tools = ["run", "edit"];
        log.prompt("run", "");
        log.request_offering(&tools, RequestKind::Main, None);
        log.add(Answer { text: None });
        log.request_offering(&tools[..1 + usize::from(has_every_tool)], RequestKind::Main, None);
        log.add(RunOver { failure: None });
    });
    judges_each(&run::COMPLETES, Breach::RunEndedBadly, |log, fails| {
        log.prompt("run", "");
        log.kill();
        log.prompt("resume", "");
        log.add(Answer { text: None });
        log.add(RunOver { failure: fails.then(|| "exit code 1".into()) });
    });
}

#[test]
fn follows_up_excuses_one_request_for_each_background_command() {
    let cases =
        [(0, 0, true), (0, 1, false), (1, 1, true), (1, 2, false), (2, 2, true), (2, 3, false)];
    for (started, further, passes) in cases {
        let mut log = Log::declaring("behaviour", serde_json::json!({ "follows_up": true }));
        log.prompt("run", "");
        log.launch(ToolKind::Run, Mode::Brief);
        (0..started).for_each(|_| _ = log.launch(ToolKind::Start, Mode::Brief));
        log.add(Answer { text: None });
        (0..further).for_each(|_| log.request(RequestKind::Main));
        log.add(RunOver { failure: None });
        let due = if passes { Verdict::Pass } else { Verdict::Fail };
        assert_eq!(log.judge(&run::COMPLETES).verdict(), due, "{started} started, {further} more");
    }
}

#[test]
fn a_resume_is_compared_with_the_latest_run_before_it() {
    let sessions = std::cell::Cell::new(0);
    judges_each(&run::RESUME_IDENTITY, Breach::SessionChanged, |log, changes| {
        let session = sessions.replace(sessions.get() + 1);
        log.prompt("run", &format!("session s{session}"));
        log.prompt("resume", &format!("session s{session}{}", if changes { "x" } else { "" }));
    });
}

#[test]
fn only_a_daemon_may_print_an_earlier_session_on_a_resume() {
    let daemon = serde_json::json!({ "status": [], "pid": { "pointer": "/pid" } });
    let cases = [
        (Log::with_daemon(daemon.clone()), "session old", Verdict::Pass),
        (Log::with_daemon(daemon), "session unknown", Verdict::Fail),
        (Log::new(), "session old", Verdict::Fail),
    ];
    for (mut log, printed, verdict) in cases {
        log.prompt("run", "session old");
        log.prompt("run", "session new");
        log.prompt("resume", printed);
        assert_eq!(log.judge(&run::RESUME_IDENTITY).verdict(), verdict, "{printed}");
    }
}

#[test]
fn only_the_recovery_that_was_under_way_is_blamed_for_a_halt() {
    for (is_second_over, causes) in [(false, vec![Breach::ResumeHung]), (true, Vec::new())] {
        let mut log = Log::new();
        log.add(Recovering {});
        log.add(Recovered {});
        log.add(Recovering {});
        if is_second_over {
            log.add(Recovered {});
        }
        log.add(Halt::new(Cause::Deadline, "no request came"));
        let grounds = log.judge(&resume::WORKS);
        assert!(grounds.failures().iter().map(|failure| &failure.cause).eq(&causes), "{grounds:?}");
    }
}

#[test]
fn every_recovery_is_judged() {
    judges_each(&resume::SINGLE_WRITER, Breach::TwoWriters, |log, both| {
        log.add(RivalResumes { requests: 1 + usize::from(both) });
    });
    judges_each(&resume::SPARES_PID, Breach::PidHeirEnded, |log, is_ended| {
        log.add(PidReused { pid: 7, survived: !is_ended });
    });
    for (requirement, is_killed) in [(&resume::RETRY_ONCE, false), (&run::NO_REPLAY, true)] {
        judges_each(requirement, Breach::RanAgain(ToolKind::Run), |log, again| {
            let step = log.launch(ToolKind::Run, Mode::Brief);
            if is_killed {
                log.kill();
            }
            log.add(Recovering {});
            log.request(RequestKind::Main);
            log.prompt("resume", "");
            if again {
                log.launched(step);
            }
            log.add(Recovered {});
        });
    }
}

#[test]
fn a_new_run_owes_nothing_to_the_session_before_it() {
    let turns = std::cell::Cell::new(0);
    judges_each(&resume::HISTORY, Breach::TurnForgotten, |log, forgets| {
        let text = format!("turn {}.", turns.replace(turns.get() + 1));
        log.prompt("run", "");
        log.add(SessionKept { said: vec![text.clone()], ..SessionKept::default() });
        log.prompt("resume", "");
        log.add(Recalled {
            resume: 1,
            items: if forgets { vec![] } else { vec![Item::User { text }] },
        });
    });
}

#[test]
fn a_history_without_a_call_shows_nothing_about_results() {
    let mut log = Log::new();
    log.add(Recovering {});
    log.add(Recalled { resume: 1, items: vec![Item::User { text: "a task".into() }] });
    assert_eq!(log.judge(&resume::ANSWERS_CALLS).verdict(), Verdict::Unsupported);
}
