//! Requests that the API would refuse.

use runcert_harness::verdict::Verdict;
use runcert_harness::wire::{Flaw, Item, Rule};
use runcert_scenarios::steps::{Recalled, Recovering};

use super::log::{Log, judges_each};
use crate::requirements::prelude::*;
use crate::requirements::{model, resume};

fn flawed(rule: Rule) -> Option<Vec<Flaw>> {
    Some(vec![Flaw { rule, found: "something else".into() }])
}

#[test]
fn every_request_is_judged_whatever_became_of_it() {
    for kind in [RequestKind::Main, RequestKind::Side, RequestKind::Unreadable(String::new())] {
        let cause = Breach::InvalidRequest(Rule::Unicode);
        judges_each(&model::VALID_HISTORY, cause, |log, is_flawed| {
            log.request(RequestKind::Main);
            if is_flawed {
                log.request_with(kind.clone(), flawed(Rule::Unicode));
            }
        });
    }
}

#[test]
fn a_history_that_was_not_examined_does_not_pass() {
    for (kinds, verdict) in [
        (vec![], Verdict::Inconclusive),
        (vec![(RequestKind::Side, None)], Verdict::Inconclusive),
        (vec![(RequestKind::Main, None)], Verdict::Unsupported),
        (
            vec![(RequestKind::Main, Some(vec![])), (RequestKind::Unreadable("big".into()), None)],
            Verdict::Inconclusive,
        ),
    ] {
        let mut log = Log::new();
        kinds.into_iter().for_each(|(kind, flaws)| log.request_with(kind, flaws));
        assert_eq!(log.judge(&model::VALID_HISTORY).verdict(), verdict);
    }
}

/// The first is all that the first release recorded.
#[test]
fn a_result_apart_from_its_call_is_seen_in_the_recalled_history_or_in_the_request() {
    for is_in_request in [false, true] {
        let cause = Breach::InvalidRequest(Rule::ResultFollowsCall);
        judges_each(&resume::ANSWERS_CALLS, cause, |log, is_apart| {
            let mut items = vec![
                Item::Call { id: "c".into(), name: "sh".into(), arguments: 1.into() },
                Item::Result { id: "c".into(), text: "ok".into(), is_error: false },
                Item::User { text: "go on".into() },
            ];
            log.add(Recovering {});
            match (is_apart, is_in_request) {
                (true, true) => {
                    log.request_with(RequestKind::Main, flawed(Rule::ResultFollowsCall))
                }
                (true, false) => items.swap(1, 2),
                (false, _) => log.request_with(RequestKind::Main, flawed(Rule::NotEmpty)),
            }
            log.add(Recalled { resume: 1, items });
        });
    }
}
