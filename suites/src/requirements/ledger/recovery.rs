//! What holds of the ledger after a recovery, wherever the crash fell.

use std::collections::{BTreeSet, HashSet};

use super::prelude::*;
use crate::ledger::{RECONCILED, RECONCILED_EVENT};

pub static ACCOUNTED: Requirement = rule(
    "recovery.accounted",
    "Every process that was started has a record and none says running; every run has ended, and a failed one needs reconciliation.",
    |seen, check| {
        let ledger = recovered_ledger(seen)?;
        let mut launches = 0;
        for step in seen.matching(|step: &ToolCall| step.kind == ToolKind::Start)? {
            launches += usize::from(!seen.launches(step.number)?.is_empty());
        }
        let (records, place) = (ledger.processes.len(), ledger.place("runtime/process-sessions"));
        let expected = format!("a record for each of {launches} started processes");
        check.that(
            RecordKind::Process.broke(RecordRule::Exists),
            records >= launches,
            expected,
            format!("{records} records"),
            place,
        );
        for record in ledger.processes.iter().filter(|one| one.text("status") == "running") {
            check.fail(
                record.wrong("status"),
                "no `running` after the recovery",
                "`running`",
                &record.place,
            );
        }
        let mut runs = HashSet::new();
        for last in ledger.tasks.iter().rev().filter(|task| runs.insert(task.text("runId"))) {
            let ended =
                last.text("status") == "completed" || last.text("phase") == "needs-reconciliation";
            check.that(
                last.wrong("phase"),
                ended,
                "a run that is completed or needs reconciliation",
                last.shown("phase"),
                &last.place,
            );
        }
        witnessed(
            ledger.processes.iter().chain(ledger.tasks.last()),
            "it depends on ledger.readable",
        )
    },
);

pub static ONCE: Requirement = rule(
    "recovery.once",
    "Each lost process is reconciled by one audit, one event and one task line, and each completed run is completed once.",
    |seen, check| {
        let ledger = recovered_ledger(seen)?;
        let runs: BTreeSet<&str> = ledger.tasks.iter().map(|task| task.text("runId")).collect();
        for run in runs {
            let count = |records: &[Record], field: &str, value: &str| {
                let fits = |one: &&Record| one.text("runId") == run && one.text(field) == value;
                records.iter().filter(fits).count()
            };
            // No story loses more than one process in a run.
            let lost = count(&ledger.processes, "status", "needs-reconciliation");
            let reconciliations = [
                (
                    "agent.db",
                    RecordKind::Reconciliation,
                    count(&ledger.db, "recordType", RECONCILED),
                ),
                (
                    "runtime/events",
                    RecordKind::Event,
                    count(&ledger.events, "eventType", RECONCILED_EVENT),
                ),
                (
                    "runtime/tasks",
                    RecordKind::Task,
                    count(&ledger.tasks, "phase", "needs-reconciliation"),
                ),
            ];
            for (name, kind, found) in reconciliations {
                // A run can also need reconciliation for a command that has no record.
                if lost > 0 || found > 1 {
                    check.equal(
                        kind.broke(RecordRule::Count),
                        format!("reconciliations of {run} in {name}"),
                        1,
                        found,
                        ledger.place(name),
                    );
                }
            }
            let due = count(&ledger.tasks, "status", "completed").min(1);
            for kind in [&ledger.map.completion, &ledger.map.final_answer].into_iter().flatten() {
                let found = count(&ledger.db, "recordType", kind);
                check.equal(
                    RecordKind::Completion.broke(RecordRule::Count),
                    format!("{kind} of {run}"),
                    due,
                    found,
                    ledger.place("agent.db"),
                );
            }
        }
        let is_mapped = ledger.map.completion.is_some() || ledger.map.final_answer.is_some();
        let ends = ledger.tasks.iter().filter(|task| {
            task.text("phase") == "needs-reconciliation"
                || is_mapped && task.text("status") == "completed"
        });
        witnessed_if_due(ends, "no run was reconciled, and no completion could be counted")
    },
);
