//! The process record.

use serde_json::Value;

use super::prelude::*;
use crate::ledger::PROCESS_SESSIONS;
use crate::ledger::schema::PROCESS_IDENTITY;

pub static SINGLE: Requirement =
    rule("record.single", "There is one process record.", |seen, check| {
        let ledger = ledger(seen)?;
        check.equal(
            RecordKind::Process.broke(RecordRule::Count),
            "process records",
            1,
            ledger.processes.len(),
            ledger.place(PROCESS_SESSIONS),
        );
        Ok(ledger.process()?.witness())
    });

fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub static IDENTITY: Requirement = rule(
    "record.identity",
    "The record's versions, formats and ids agree with the run and the transcript.",
    |seen, check| {
        let (ledger, seeded) = (ledger(seen)?, seen.one::<Seeded>()?);
        let (record, state) = (ledger.process()?, ledger.state()?);
        let start = seen.one::<StatusDue>()?.step;
        let launch = seen.step(start)?.fact.launch;
        record.is(check, "schemaVersion", "3");
        record.is(check, "agentId", seeded.agent_id.as_str());
        record.is(check, "runId", seeded.run_id.as_str());
        record.is(check, "cwd", ".");
        record.agrees(check, "taskId", state.get("taskId"));
        record.agrees(check, "conversationSessionId", state.get("sessionId"));
        // A runner that takes a shell line may name the whole line.
        let asked = launch.map(|launch| launch.argv).unwrap_or_default();
        let names_program = asked
            .first()
            .is_some_and(|program| record.text("program").split(' ').next() == Some(program));
        let formats = [
            ("program", names_program, "the program that was asked for"),
            (
                "processId",
                record.text("processId").strip_prefix("proc-").is_some_and(|id| is_hex(id, 32)),
                "`proc-` and 32 hex digits",
            ),
            (
                "startActionFingerprint",
                is_hex(record.text("startActionFingerprint"), 64),
                "64 hex digits",
            ),
            ("ownerBootId", !record.text("ownerBootId").is_empty(), "not empty"),
        ];
        for (field, holds, format) in formats {
            check.that(
                record.wrong(field),
                holds,
                format!("`{field}` is {format}"),
                record.shown(field),
                &record.place,
            );
        }
        let transcript = ledger.transcript()?;
        transcript.is(check, "schemaVersion", "2");
        PROCESS_IDENTITY
            .iter()
            .for_each(|field| transcript.agrees(check, field, record.get(field)));
        Ok(record.witness())
    },
);

pub static NO_OS_IDS: Requirement =
    rule("record.no-os-ids", "The record holds no pid or process group id.", |seen, check| {
        let ledger = ledger(seen)?;
        let record = ledger.process()?;
        let mut members: Vec<(&str, &Value)> =
            record.fields().iter().map(|(name, value)| (&**name, value)).collect();
        while let Some((name, value)) = members.pop() {
            let is_os_id = ["pid", "pgid", "processGroupId"].contains(&name);
            check.that(
                record.broke(RecordRule::NoField(name.to_owned())),
                !is_os_id,
                format!("no `{name}`"),
                value,
                &record.place,
            );
            let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            let inner = items.iter().filter_map(Value::as_object).flatten();
            members.extend(inner.map(|(name, value)| (name.as_str(), value)));
        }
        Ok(record.witness())
    });

pub static TIMELINE: Requirement =
    rule("record.timeline", "The record's times are in order.", |seen, check| {
        let ledger = ledger(seen)?;
        let record = ledger.process()?;
        let may_be_absent = |field| match record.text("status") {
            "running" => field == "terminalAt",
            // A launch that failed never got that far.
            "failed" => field == "sandboxReadyAt" || field == "execEstablishedAt",
            _ => false,
        };
        let mut earlier: Option<(&str, u64)> = None;
        for field in ["startedAt", "sandboxReadyAt", "execEstablishedAt", "terminalAt", "updatedAt"]
        {
            let Some(time) = record.get(field).as_u64() else {
                let absent = record.get(field).is_null() && may_be_absent(field);
                check.that(
                    record.broke(RecordRule::FieldType(field.to_owned())),
                    absent,
                    format!("an integer `{field}`"),
                    record.shown(field),
                    &record.place,
                );
                continue;
            };
            if let Some((name, then)) = earlier.replace((field, time)) {
                check.that(
                    record.broke(RecordRule::InOrder),
                    then <= time,
                    format!("`{field}` not before `{name}`, which is {then}"),
                    time,
                    &record.place,
                );
            }
        }
        Ok(record.witness())
    });

pub static TERMINAL: Requirement = rule(
    "record.terminal",
    "The record ends in the status that the scenario calls for, with no reconciliation due and no source change.",
    |seen, check| {
        let ledger = ledger(seen)?;
        let record = ledger.process()?;
        record.is(check, "status", seen.one::<StatusDue>()?.status.to_string());
        record.is(check, "needsReconciliation", false);
        record.is(check, "sourceChanged", false);
        Ok(record.witness())
    },
);

pub static METADATA: Requirement = rule(
    "record.metadata",
    "Sandbox metadata is on the record and every audit, exec-ready metadata on all but the stdin audit, and they agree.",
    |seen, check| {
        let ledger = ledger(seen)?;
        let (record, map) = (ledger.process()?, &ledger.map);
        for (fields, on_stdin) in [(&map.sandbox_fields, true), (&map.exec_ready_fields, false)] {
            for field in fields {
                if record.get(field).is_null() {
                    check.fail(
                        record.wrong(field),
                        format!("`{field}` on the record"),
                        record.shown(field),
                        &record.place,
                    );
                    continue;
                }
                let audits =
                    ledger.audits().filter(|(tool, _)| on_stdin || *tool != LedgerTool::STDIN);
                audits.for_each(|(_, audit)| audit.agrees(check, field, record.get(field)));
            }
        }
        mapped(&map.sandbox_fields.first(), "sandbox_fields")?;
        mapped(&map.exec_ready_fields.first(), "exec_ready_fields")?;
        Ok(record.witness())
    },
);
