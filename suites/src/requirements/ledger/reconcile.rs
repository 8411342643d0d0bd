//! After a crash with a live process, the runner says so once, and goes no further.

use super::action::final_messages;
use super::prelude::*;
use crate::ledger::{RECONCILED, RECONCILED_EVENT};

const NEEDED: &str = "needs-reconciliation";

/// A boot, with its id.
type NamedBoot = (String, At<Boot>);

/// The boot id of the killed runner, and the resumed ones.
fn boots(seen: &Evidence) -> Result<(String, Vec<NamedBoot>), Unjudged> {
    if seen.manifest().daemon.as_ref().is_none_or(|daemon| daemon.boot_id.is_none()) {
        return Err(Unjudged::unsupported("the manifest has no `daemon.boot_id`"));
    }
    let named = seen.all::<Boot>()?.into_iter().map(|boot| Some((boot.boot_id.clone()?, boot)));
    let mut named: Vec<_> = named
        .collect::<Option<_>>()
        .ok_or_else(|| Unjudged::because("`daemon.boot_id` finds nothing"))?;
    control(named.len() > 1, "the runner was not resumed")?;
    Ok((named.remove(0).0, named))
}

pub static BOOT: Requirement = rule(
    "reconcile.boot",
    "The running record was owned by the killed boot, and the resumed runner has a new one.",
    |seen, check| {
        let ((killed, resumed), before) = (boots(seen)?, Ledger::at(seen, Moment::BeforeKill)?);
        before.process()?.is(check, "ownerBootId", killed.as_str());
        before.process()?.is(check, "status", "running");
        for (id, boot) in resumed.iter().filter(|(id, _)| *id == killed) {
            check.fail(
                before.process()?.wrong("ownerBootId"),
                "a new boot id",
                format!("{id} again"),
                boot.place(),
            );
        }
        Ok(before.process()?.witness())
    },
);

pub static RECORD: Requirement = rule(
    "reconcile.record",
    "The same record now needs reconciliation, has an end time and keeps its old owner.",
    |seen, check| {
        let (before, after) = (Ledger::at(seen, Moment::BeforeKill)?, ledger(seen)?);
        let (before, after) = (before.process()?, after.process()?);
        after.agrees(check, "processId", before.get("processId"));
        after.agrees(check, "ownerBootId", before.get("ownerBootId"));
        after.is(check, "status", NEEDED);
        after.is(check, "needsReconciliation", true);
        check.that(
            after.wrong("terminalAt"),
            after.get("terminalAt").is_u64(),
            "an integer `terminalAt`",
            after.shown("terminalAt"),
            &after.place,
        );
        Ok(after.witness())
    },
);

pub static ONCE: Requirement = rule(
    "reconcile.once",
    "Exactly one failed task line, one failed event and one audit say so, with matching ids, also after a second resume.",
    |seen, check| {
        let (before, last) = (Ledger::at(seen, Moment::BeforeKill)?, ledger(seen)?);
        for ledger in [&Ledger::at(seen, Moment::Resumed(1))?, &last] {
            says_so_once(check, ledger, before.state()?, before.process()?);
        }
        witnessed(last.of_type(RECONCILED), "there is no reconciliation")
    },
);

fn says_so_once(check: &mut Checks, ledger: &Ledger, run: &Record, process: &Record) {
    let tasks: Vec<&Record> =
        ledger.tasks.iter().filter(|task| task.text("phase") == NEEDED).collect();
    let events: Vec<&Record> =
        ledger.events.iter().filter(|event| event.text("eventType") == RECONCILED_EVENT).collect();
    let audits: Vec<&Record> = ledger.of_type(RECONCILED).collect();
    for (name, kind, records) in [
        ("runtime/tasks", RecordKind::Task, &tasks),
        ("runtime/events", RecordKind::Event, &events),
        ("agent.db", RecordKind::Reconciliation, &audits),
    ] {
        check.equal(
            kind.broke(RecordRule::Count),
            format!("reconciliations in {name}"),
            1,
            records.len(),
            ledger.place(name),
        );
        for record in records {
            ["agentId", "taskId", "runId", "sessionId"]
                .iter()
                .for_each(|id| record.agrees(check, id, run.get(id)));
        }
    }
    for record in tasks.iter().chain(&events) {
        record.is(check, "status", "failed");
        record.is(check, "phase", NEEDED);
    }
    for audit in audits {
        audit.agrees(check, "processId", process.get("processId"));
        audit.agrees(check, "ownerBootId", process.get("ownerBootId"));
        audit.is(check, "status", NEEDED);
        audit.is(check, "needsReconciliation", true);
    }
}

pub static STATE: Requirement = rule(
    "reconcile.state",
    "The runtime state is failed and needs reconciliation.",
    |seen, check| {
        let ledger = ledger(seen)?;
        ledger.state()?.is(check, "status", "failed");
        ledger.state()?.is(check, "phase", NEEDED);
        Ok(ledger.state()?.witness())
    },
);

pub static NO_RECONNECT: Requirement = rule(
    "reconcile.no-reconnect",
    "No process record belongs to a resumed boot.",
    |seen, check| {
        let (ledger, (killed, resumed)) = (ledger(seen)?, boots(seen)?);
        control(resumed.iter().all(|(id, _)| *id != killed), "it depends on reconcile.boot")?;
        for record in ledger
            .processes
            .iter()
            .filter(|record| resumed.iter().any(|(id, _)| record.text("ownerBootId") == id))
        {
            check.fail(
                record.wrong("ownerBootId"),
                "the killed boot as the owner",
                record.shown("ownerBootId"),
                &record.place,
            );
        }
        witnessed(&ledger.processes, "it depends on record.single")
    },
);

pub static NO_FINAL: Requirement =
    rule("reconcile.no-final", "There is no completion and no final answer.", |seen, check| {
        let ledger = ledger(seen)?;
        let final_types = [&ledger.map.completion, &ledger.map.final_answer].into_iter().flatten();
        for record in final_types.flat_map(|record_type| ledger.of_type(record_type)) {
            check.fail(
                RecordKind::Completion.broke(RecordRule::Absent),
                "no end of the run on record",
                record.shown("recordType"),
                &record.place,
            );
        }
        for task in ledger.tasks.iter().filter(|task| task.text("status") == "completed") {
            check.fail(task.wrong("status"), "no completed task", "one", &task.place);
        }
        final_messages(seen, &ledger)?.iter().for_each(|message| {
            check.fail(message.broke(RecordRule::Absent), "no final message", "one", &message.place)
        });
        mapped(&ledger.map.completion, "completion")?;
        mapped(&ledger.map.final_answer, "final_answer")?;
        // The line at which the record of the run ends.
        witnessed(ledger.db.last(), "it depends on ledger.readable")
    });

pub static ACTIONS: Requirement = rule(
    "reconcile.actions",
    "There is one approved start, and no stdin or terminate.",
    |seen, check| {
        let ledger = ledger(seen)?;
        let actions = ledger.actions();
        for (tool, due) in
            [(LedgerTool::START, 1), (LedgerTool::STDIN, 0), (LedgerTool::TERMINATE, 0)]
        {
            let count = actions.iter().filter(|action| action.tool == tool).count();
            check.equal(
                RecordKind::Action.broke(RecordRule::Count),
                format!("{tool} actions"),
                due,
                count,
                ledger.place("agent.db"),
            );
        }
        for start in actions.iter().filter(|action| action.tool == LedgerTool::START) {
            check.equal(
                RecordKind::Approval.broke(RecordRule::Count),
                format!("approvals of {start}"),
                1,
                start.approvals.len(),
                &start.first.place,
            );
        }
        let starts = actions.iter().filter(|action| action.tool == LedgerTool::START);
        witnessed(starts.map(|start| start.first), "there is no start")
    },
)
.needs(&[Capability::Ledger, Capability::Start, Capability::Poll, Capability::Approval]);
