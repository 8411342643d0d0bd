//! The audits of the four tools.

use runcert_harness::evidence::sha256_hex;
use runcert_scenarios::steps::Line;

use super::prelude::*;

pub static COUNTS: Requirement = rule(
    "audit.counts",
    "There is one start, one stdin and one terminate audit and two or more polls, with one audit and one success for each action.",
    |seen, check| {
        let ledger = ledger(seen)?;
        for tool in LedgerTool::ALL {
            let count = ledger.audits_of(tool).count();
            let (holds, expected) = if tool == LedgerTool::POLL {
                (count >= 2, "two or more")
            } else {
                (count == 1, "one")
            };
            check.that(
                tool.audit().broke(RecordRule::Count),
                holds,
                format!("{tool} audits: {expected}"),
                count,
                ledger.place("agent.db"),
            );
        }
        for action in ledger.actions() {
            let successes = action
                .outcomes
                .iter()
                .filter(|outcome| ledger.map.is_success(outcome.text("status")));
            check.equal(
                action.tool.audit().broke(RecordRule::Count),
                format_args!("audits of {action}"),
                1,
                action.audits.len(),
                &action.first.place,
            );
            check.equal(
                RecordKind::Observation.broke(RecordRule::Count),
                format_args!("successes of {action}"),
                1,
                successes.count(),
                &action.first.place,
            );
        }
        witnessed(ledger.audits().map(|(_, audit)| audit), "there is no audit")
    },
);

pub static IDENTITY: Requirement = rule(
    "audit.identity",
    "Every audit names the one process, and the start audit is the record's start action.",
    |seen, check| {
        let ledger = ledger(seen)?;
        let record = ledger.process()?;
        for (tool, audit) in ledger.audits() {
            audit.agrees(check, "processId", record.get("processId"));
            audit.agrees(check, "agentId", record.get("agentId"));
            if tool == LedgerTool::START {
                audit.agrees(check, "actionId", record.get("startActionId"));
                audit.agrees(check, "actionFingerprint", record.get("startActionFingerprint"));
                audit.is(check, "status", "running");
            }
        }
        let started = ledger.audits_of(LedgerTool::START).next().is_some();
        check.that(
            LedgerTool::START.audit().broke(RecordRule::Exists),
            started,
            "a start audit",
            "none",
            ledger.place("agent.db"),
        );
        Ok(first_of(&ledger, LedgerTool::START)?.witness())
    },
);

fn first_of(ledger: &Ledger, tool: LedgerTool) -> Result<&Record, Unjudged> {
    ledger.audits_of(tool).next().ok_or_else(|| Unjudged::because("it depends on audit.counts"))
}

pub static STDIN: Requirement = rule(
    "audit.stdin",
    "The stdin audit has the length and hash of the challenge line, `eof` false, and not the text.",
    |seen, check| {
        let ledger = ledger(seen)?;
        let audit = first_of(&ledger, LedgerTool::STDIN)?;
        let line = format!("{}\n", challenge(seen)?);
        audit.is(check, "bytesWritten", line.len());
        check.equal(
            audit.wrong("contentSha256"),
            "`contentSha256`",
            sha256_hex(&line),
            audit.text("contentSha256").to_lowercase(),
            &audit.place,
        );
        audit.is(check, "eof", false);
        audit.lacks(check, &["data", "content"]);
        for (field, value) in
            audit.fields().iter().filter(|(_, value)| value.to_string().contains(line.trim()))
        {
            check.fail(
                audit.broke(RecordRule::NoField(field.to_string())),
                "no field holds the text",
                format!("`{field}` is {value}"),
                &audit.place,
            );
        }
        Ok(audit.witness())
    },
);

pub static ORDER: Requirement = rule(
    "audit.order",
    "The audits come in this order: ready poll, stdin, echo poll, terminate, then a poll with a terminal status and the stopped line.",
    |seen, check| {
        let (ledger, challenge) = (ledger(seen)?, challenge(seen)?);
        let (polls, output) = (ledger.poll_spans()?, ledger.transcript()?.text("output"));
        let poll_that_read = |line: Line| {
            let text = line.text(&challenge);
            control(output.contains(&text), "it depends on transcript.markers")?;
            let has_read = |to| {
                ledger.map.cursor_unit.slice(output, 0, to).is_some_and(|read| read.contains(&text))
            };
            Ok::<_, Unjudged>(polls.iter().find(|poll| has_read(poll.to)).map(|poll| poll.record))
        };
        let terminate = first_of(&ledger, LedgerTool::TERMINATE)?;
        let story = [
            ("the ready poll", poll_that_read(Line::Ready)?),
            ("the stdin audit", Some(first_of(&ledger, LedgerTool::STDIN)?)),
            ("the echo poll", poll_that_read(Line::Echo)?),
            ("the terminate audit", Some(terminate)),
            ("the poll with the stopped line", poll_that_read(Line::Stopped)?),
        ];
        let mut earlier: Option<(&str, &Record)> = None;
        for (name, record) in story {
            let Some(record) = record else {
                check.fail(
                    LedgerTool::POLL.audit().broke(RecordRule::Exists),
                    name,
                    "no poll's cursors reach that line",
                    ledger.place("agent.db"),
                );
                continue;
            };
            if let Some((before, other)) = earlier.replace((name, record)) {
                check.that(
                    record.broke(RecordRule::InOrder),
                    other.line < record.line,
                    format!("{name} after {before}"),
                    "it comes first",
                    &record.place,
                );
            }
        }
        terminate.is(check, "status", "terminated");
        terminate.is(check, "needsReconciliation", false);
        let last = polls[polls.len() - 1].record;
        let status = serde_json::from_value(last.get("status").clone());
        let is_terminal = status.is_ok_and(ProcessStatus::is_terminal);
        check.that(
            last.wrong("status"),
            is_terminal,
            "a terminal status in the last poll",
            last.shown("status"),
            &last.place,
        );
        Ok(last.witness())
    },
);
