//! Whether the names that `[ledger]` maps stand in the ledger that the runner writes.

use std::collections::BTreeSet;

use runcert_harness::manifest::suggest;
use serde_json::Value;

use super::observed::halt;
use super::remark::{Found, Remark};
use crate::ledger::{Ledger, Record};
use crate::requirements::prelude::*;

pub(super) fn are_used(remark: Remark, plays: &[Evidence]) -> Found {
    let mut ledgers = Vec::new();
    for seen in plays {
        match (halt(seen)?, Ledger::last(seen)) {
            (None, Ok(ledger)) => ledgers.push(ledger),
            (Some(why), _) => {
                return Ok(remark.saw("then", why).change("correct `[ledger]` or the tools"));
            }
            (_, Err(why)) => {
                return Ok(remark
                    .saw("then", why.reason())
                    .change("leave `[ledger]` out, or write the ledger"));
            }
        }
    }
    let map = &ledgers[0].map;
    let lines = || ledgers.iter().flat_map(|ledger| &ledger.db);
    let types = BTreeSet::from_iter(lines().map(|line| line.text("recordType")));
    let actions = Vec::from_iter(ledgers.iter().flat_map(|ledger| ledger.actions()));
    let statuses =
        BTreeSet::from_iter(actions.iter().flat_map(|it| &it.outcomes).map(|it| it.text("status")));
    let records = ledgers.iter().flat_map(|ledger| &ledger.processes);
    let fields = BTreeSet::from_iter(records.flat_map(|it| it.fields()).map(|(name, _)| &**name));

    let was_denied = plays.len() > 1;
    let plan_type = map.plan.as_ref().map(|plan| &plan.record_type);
    let names = [
        ("plan.record_type", Vec::from_iter(plan_type), &types),
        ("denial", Vec::from_iter(map.denial.iter().filter(|_| was_denied)), &types),
        ("completion", Vec::from_iter(&map.completion), &types),
        ("final_answer", Vec::from_iter(&map.final_answer), &types),
        ("success", Vec::from_iter(&map.success), &statuses),
        ("sandbox_fields", Vec::from_iter(&map.sandbox_fields), &fields),
        ("exec_ready_fields", Vec::from_iter(&map.exec_ready_fields), &fields),
    ];
    let mut changes = Vec::new();
    for (key, given, written) in names {
        for name in given.into_iter().filter(|name| !written.contains(name.as_str())) {
            let nearest = suggest(name, &Vec::from_iter(written.iter().copied()));
            changes.push(format!("`ledger.{key}`: the ledger has no `{name}`; {nearest}"));
        }
    }
    if map.success.is_none() && !statuses.iter().any(|status| map.is_success(status)) {
        changes.push(format!("set `ledger.success` to one of {statuses:?}"));
    }
    if let Some(plan) = &map.plan {
        let mut plans =
            lines().filter(|line| line.text("recordType") == plan.record_type).peekable();
        let has_ids = |line: &Record| {
            let fields = line.fields().iter().map(|(name, value)| (&**name, value.clone()));
            Value::from_iter(fields).pointer(&plan.action_ids).is_some()
        };
        if plans.peek().is_some() && !plans.any(has_ids) {
            changes.push(format!("`ledger.plan.action_ids`: no plan has `{}`", plan.action_ids));
        }
    }
    Ok(changes.into_iter().fold(remark, Remark::change))
}
