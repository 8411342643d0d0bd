//! What the trials of `[events]`, `[acp]` and `[terminal]` show of the manifest.

use runcert_scenarios::steps::Withdrawn;

use super::observed::{halt, stdout_of};
use super::remark::{Found, Remark};
use crate::requirements::prelude::*;
use crate::requirements::receipts;

pub(super) fn is_whole(remark: Remark, plays: &[Evidence]) -> Found {
    Ok(match halt(&plays[0])? {
        Some(halt) => remark.saw("then", halt).change("correct that key"),
        None => remark,
    })
}

pub(super) fn finds_the_calls(remark: Remark, plays: &[Evidence]) -> Found {
    let seen = &plays[0];
    let grounds = receipts::LAUNCHES.judge(seen);
    if let Some(why) = grounds.reason().filter(|_| grounds.failures().is_empty()) {
        let advice = "make `events.begun` and `events.ended` find the same id for a call";
        return Ok(remark.saw("then", why).saw("printed", stdout_of(seen, "run")?).change(advice));
    }
    let outcome = receipts::OUTCOME.judge(seen);
    Ok(match outcome.failures().first().or(grounds.failures().first()) {
        Some(failure) => remark.saw("event", &failure.violation.observed).note(format!(
            "expected: {}. If the runner's events do say so, correct `[events]`",
            failure.violation.expected
        )),
        None => remark,
    })
}

pub(super) fn asks(remark: Remark, plays: &[Evidence]) -> Found {
    Ok(match plays[0].has::<Decision>() {
        true => remark,
        false => remark.saw_any("then", halt(&plays[0])?).change(
            "the runner asked about no command; take back under `[acp.asking]` what allows them",
        ),
    })
}

pub(super) fn ends_the_turn(remark: Remark, plays: &[Evidence]) -> Found {
    let advice = "give the keys that break off a turn and leave the runner open";
    Ok(match plays[0].first::<Withdrawn>()?.map(|stop| stop.fact) {
        None => return is_whole(remark, plays),
        Some(Withdrawn { runner_is_gone: true, .. }) => {
            remark.saw("then", "the runner ended").change(advice)
        }
        Some(Withdrawn { turn: None, .. }) => remark.saw("then", "the turn went on").change(advice),
        Some(_) => remark,
    })
}
