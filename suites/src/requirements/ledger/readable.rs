//! The ledger is there, and has the contract's shape.

use super::prelude::*;
use crate::ledger::RECONCILED_EVENT;
use crate::ledger::schema::{self, Fields};

fn fits(check: &mut Checks, record: &Record, fields: Fields) {
    for (kind, names) in fields {
        for name in names.iter().filter(|name| !kind.fits(record.get(name))) {
            check.fail(
                record.broke(RecordRule::FieldType(name.to_string())),
                format!("`{name}` of type {kind:?}"),
                record.shown(name),
                &record.place,
            );
        }
    }
}

pub static READABLE: Requirement = rule(
    "ledger.readable",
    "Tasks, events, audits and state exist, parse and fit their schema.",
    |seen, check| {
        let ledger = Ledger::as_found(seen)?;
        for line in &ledger.unparsed {
            check.fail(
                line.kind.broke(RecordRule::Parses),
                "a JSON object",
                &line.problem,
                &line.place,
            );
        }
        if let Some(unread) = ledger.unread.first() {
            return Err(Unjudged::because(format!("the ledger could not be copied: {unread}")));
        }
        let logs = [
            ("runtime/tasks", RecordKind::Task, &ledger.tasks),
            ("runtime/events", RecordKind::Event, &ledger.events),
            ("agent.db", RecordKind::DbLine, &ledger.db),
        ];
        for (name, kind, records) in logs {
            check.that(
                kind.broke(RecordRule::Exists),
                !records.is_empty(),
                format!("a record of this run in {name}"),
                "none",
                &ledger.folder,
            );
        }
        check.that(
            RecordKind::State.broke(RecordRule::Exists),
            ledger.state.is_some(),
            "the agent's state in runtime/agents",
            "none",
            &ledger.folder,
        );

        ledger
            .tasks
            .iter()
            .chain(&ledger.state)
            .for_each(|record| fits(check, record, schema::RUN_STATE));
        for event in &ledger.events {
            let fields = if event.text("eventType") == RECONCILED_EVENT {
                schema::RUN_STATE
            } else {
                schema::EVENT
            };
            fits(check, event, fields);
        }
        for record in &ledger.db {
            fits(check, record, schema::DB_LINE);
            let other_tool =
                record.get("tool").as_str().is_some_and(|tool| LedgerTool::named(tool).is_none());
            let known =
                schema::BY_RECORD_TYPE.iter().find(|(name, _)| *name == record.record_type());
            if let Some((_, fields)) = known.filter(|_| !other_tool) {
                fits(check, record, schema::RUN_RECORD);
                fits(check, record, fields);
            }
        }
        ledger.processes.iter().for_each(|record| fits(check, record, schema::PROCESS));
        ledger.transcripts.iter().for_each(|record| fits(check, record, schema::TRANSCRIPT));
        witnessed(&ledger.db, "there is no record")
    },
);
