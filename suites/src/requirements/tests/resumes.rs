//! What a resumed history holds of the finished turns, and what is said of a broken reply.

use runcert_harness::verdict::{Grounds, Verdict};
use runcert_harness::wire::Item;
use runcert_probe::lines::LAST_WORDS;
use runcert_scenarios::steps::{
    CallRepeated, Damaged, Grown, MEGABYTE, NotGrown, Recalled, Recovered, Recovering, Refused,
    SecondSession, SessionKept, SessionSwitched, Weighed,
};
use serde_json::json;

use super::log::Log;
use crate::requirements::prelude::*;
use crate::requirements::{faults, output, resume, run};

/// Plays a turn with one command, and gives its task, call, result and answer.
fn turn(log: &mut Log, purpose: &str, number: u32) -> Vec<Item> {
    let [task, output, answer] = ["task", "done", "said"].map(|kind| format!("{kind}{number:012}"));
    let (task, answer) = (format!("Do \"{task}\"\nnow"), format!("It is {answer}."));
    let (step, id, output) = (100 + number, format!("id{number}"), format!("{LAST_WORDS}{output}"));
    let arguments = json!({ "argv": ["probe", "--step", step.to_string()] });
    log.prompt(purpose, "");
    log.add(ToolCall {
        number: step,
        kind: ToolKind::Run,
        process: step,
        call_id: "another id".into(),
        tool: "run".into(),
        arguments: arguments.clone(),
        launch: Some(Launch { argv: Vec::new(), probe: Some(Mode::Brief) }),
        input: None,
    });
    log.wrote(step, &output);
    log.result(step, &output);
    let said = vec![task.clone(), answer.clone()];
    log.add(SessionKept { said, task: Some(task.clone()), answer: Some(answer.clone()) });
    vec![
        Item::User { text: task },
        Item::Call { id: id.clone(), name: "run".into(), arguments },
        Item::Result { id, text: output, is_error: false },
        Item::Assistant { text: answer },
    ]
}

fn resume_with(log: &mut Log, items: Vec<Item>) {
    log.add(Recovering {});
    log.prompt("resume", "");
    log.add(Recalled { resume: 1, items });
    log.add(Recovered {});
}

/// Judges a resume after two turns, whose eight items are edited first.
fn history_after(edit: impl FnOnce(&mut Vec<Item>)) -> Grounds {
    let mut log = Log::new();
    let mut items = [turn(&mut log, "run", 1), turn(&mut log, "follow_up", 2)].concat();
    edit(&mut items);
    resume_with(&mut log, items);
    log.judge(&resume::HISTORY)
}

fn causes(grounds: &Grounds) -> Vec<Breach> {
    grounds.failures().iter().map(|failure| failure.cause.clone()).collect()
}

#[test]
fn any_item_that_is_dropped_or_moved_is_found_and_named() {
    use Breach::{CallForgotten, ResultForgotten, TurnForgotten};
    assert_eq!(history_after(|_| {}).verdict(), Verdict::Pass);
    let losses = [TurnForgotten, CallForgotten, ResultForgotten, TurnForgotten];
    for (place, loss) in losses.iter().cycle().take(8).enumerate() {
        let dropped = history_after(|items| drop(items.remove(place)));
        assert_eq!(causes(&dropped), std::slice::from_ref(loss), "{place}");
        for other in 0..place {
            let swapped = history_after(|items| items.swap(place, other));
            assert_eq!(causes(&swapped), [Breach::TurnsOutOfOrder], "{place} and {other}");
        }
    }
    let thinned = history_after(|items| drop(items.drain(1..3)));
    let said = "it holds the task and the answer, and lacks the call of step 101 and the output of step 101";
    assert_eq!(thinned.failures()[0].violation.observed, said);
}

#[test]
fn a_task_an_output_or_an_answer_may_not_stand_twice() {
    for place in [0, 2, 3, 4, 6, 7] {
        let doubled = history_after(|items| items.insert(place, items[place].clone()));
        assert_eq!(causes(&doubled), [Breach::TurnRepeated], "{place}");
    }
}

#[test]
fn any_first_part_may_be_folded_under_any_role_but_not_out_of_order() {
    let roles =
        [|text| Item::System { text }, |text| Item::User { text }, |text| Item::Assistant { text }];
    for (role, length) in roles.into_iter().flat_map(|role| [(role, 4), (role, 8)]) {
        let fold = |items: &mut Vec<Item>| {
            let folded = role(format!("{:#}", json!(items[..length])));
            items.splice(..length, [folded]);
        };
        assert_eq!(history_after(fold).verdict(), Verdict::Pass);
        let reversed = history_after(|items| {
            items.rotate_left(4);
            fold(items);
        });
        assert_eq!(causes(&reversed), [Breach::TurnsOutOfOrder]);
    }
}

#[test]
fn a_lost_session_must_be_refused_or_still_known() {
    for (is_refused, is_known, verdict) in
        [(false, false, Verdict::Fail), (true, false, Verdict::Pass), (false, true, Verdict::Pass)]
    {
        let mut log = Log::new();
        let items = turn(&mut log, "run", 1);
        log.add(Damaged { files: vec!["log".into()], loses_turns: true });
        if is_refused {
            log.add(Refused {
                is_reply: false,
                exit: Exit::Code(1),
                said: "it is gone".into(),
                lost: Vec::new(),
            });
        }
        resume_with(&mut log, if is_known { items } else { Vec::new() });
        assert_eq!(log.judge(&resume::WORKS).verdict(), verdict);
    }
}

#[test]
fn a_large_session_passes_only_if_it_was_that_large() {
    let cases = [
        (MEGABYTE, false, Verdict::Pass),
        (MEGABYTE - 1, false, Verdict::Unsupported),
        (MEGABYTE, true, Verdict::Unsupported),
    ];
    for requirement in [&resume::WORKS, &resume::HISTORY] {
        for (bytes, refuses_more, verdict) in cases {
            let mut log = Log::new();
            let items = turn(&mut log, "run", 1);
            log.add(Grown { megabytes: 1, headings: Vec::new(), shortened: false });
            log.add(Weighed { bytes });
            resume_with(&mut log, vec![items[0].clone(), items[3].clone()]);
            if refuses_more {
                log.add(NotGrown { megabytes: 8, why: "the reply is too long".into() });
            }
            assert_eq!(log.judge(requirement).verdict(), verdict, "{}", requirement.id);
        }
    }
}

#[test]
fn a_session_may_mention_the_other_and_both_must_be_resumed() {
    let judge = |borrowed: fn(&[Item]) -> Vec<Item>, resumes_both| {
        let mut log = Log::new();
        let first = turn(&mut log, "run", 1);
        log.add(SessionSwitched { to_first: false });
        log.add(SecondSession { at_once: true });
        let second = turn(&mut log, "run", 2);
        resume_with(&mut log, [borrowed(&first), second].concat());
        if resumes_both {
            log.add(SessionSwitched { to_first: true });
            resume_with(&mut log, first);
        }
        log.judge(&resume::SESSIONS_APART)
    };
    let title = |other: &[Item]| vec![Item::System { text: json!(other[0]).to_string() }];
    assert_eq!(judge(title, true).verdict(), Verdict::Pass);
    assert_eq!(judge(title, false).verdict(), Verdict::Inconclusive);
    type Mix = fn(&[Item]) -> Vec<Item>;
    let mixes: [Mix; 4] = [
        |other| other[..1].to_vec(),
        |other| other[1..3].to_vec(),
        |other| other[3..].to_vec(),
        |other| vec![Item::System { text: json!(other).to_string() }],
    ];
    for mix in mixes {
        assert_eq!(causes(&judge(mix, true)), [Breach::SessionsMixed]);
    }
}

#[test]
fn a_full_disk_that_denied_nothing_is_no_pass() {
    for (is_denied, verdict) in [(true, Verdict::Pass), (false, Verdict::Unsupported)] {
        let mut log = Log::declaring("state", json!({ "paths": ["~/state"] }));
        let items = turn(&mut log, "run", 1);
        log.add(DiskFilled {});
        if is_denied {
            log.add(WriteDenied { file: "log".into(), written: 0 });
        }
        log.add(DiskFreed {});
        resume_with(&mut log, items);
        assert_eq!(log.judge(&resume::AFTER_FULL_DISK).verdict(), verdict);
    }
}

#[test]
fn a_broken_reply_is_told_as_it_went() {
    // The launches before the model repeats the call, and after, if it is asked again.
    let judge = |before: usize, after: Option<usize>| {
        let mut log = Log::new();
        let step = log.call(ToolKind::Run, None, Some(Mode::Brief), None);
        log.add(Recovering {});
        (0..before).for_each(|_| log.launched(step));
        if let Some(after) = after {
            log.request(RequestKind::Main);
            log.add(CallRepeated { step });
            (0..after).for_each(|_| log.launched(step));
        }
        resume_with(&mut log, Vec::new());
        log.judge(&resume::RETRY_ONCE)
    };
    assert_eq!(judge(0, Some(1)).verdict(), Verdict::Pass);
    assert_eq!(judge(0, Some(0)).verdict(), Verdict::Inconclusive);
    assert_eq!([0, 1].map(|before| judge(before, None).verdict()), [Verdict::Unsupported; 2]);
    assert_eq!(causes(&judge(1, Some(1))), [Breach::RanAgain(ToolKind::Run)]);
    let kept = judge(0, Some(2));
    assert_eq!(causes(&kept), [Breach::BrokenCallKept(ToolKind::Run)]);
    assert!(kept.failures()[0].violation.observed.contains("kept and run beside the new one"));
}

#[test]
fn a_call_that_runs_beside_its_retry_is_blamed_on_neither_the_resume_nor_the_output() {
    let judge = |requirement| {
        let mut log = Log::new();
        resume_with(&mut log, Vec::new());
        let step = log.call(ToolKind::Run, None, Some(Mode::Brief), None);
        log.add(CallRepeated { step });
        for output in ["first\n", "second\n"] {
            log.launched(step);
            log.wrote(step, output);
        }
        log.result(step, "second\n");
        log.judge(requirement)
    };
    assert_eq!(causes(&judge(&faults::calls::CALLS_ONCE)), [Breach::BrokenCallKept(ToolKind::Run)]);
    for requirement in [&run::NO_REPLAY, &output::INTACT] {
        assert_eq!(judge(requirement).verdict(), Verdict::Unsupported, "{}", requirement.id);
    }
}
