//! The ledger against the outside: a consistent ledger may still be untrue.

use super::prelude::*;
use crate::ledger::{Span, context_polls};
use crate::requirements::arrival;

pub static OUTPUT: Requirement = rule(
    "claim.output",
    "The polls, joined, are the transcript at those offsets, and hold what the probe wrote up to the last poll.",
    |seen, check| {
        let (ledger, start) = (ledger(seen)?, seen.one::<StatusDue>()?.step);
        let (transcript, polls) = (ledger.transcript()?, ledger.poll_spans()?);
        let at_offsets = |span: &Span| {
            ledger.map.cursor_unit.slice(transcript.text("output"), span.from, span.to)
        };
        let mut claimed = String::new();
        for poll in &polls {
            let Some(text) = at_offsets(poll) else {
                let observed = format!("offsets {} to {}", poll.from, poll.to);
                check.fail(
                    poll.record.wrong("cursor"),
                    "offsets that lie in the transcript, between characters",
                    observed,
                    &poll.record.place,
                );
                return Ok(poll.record.witness());
            };
            claimed.push_str(text);
        }
        let claimed = claimed.replace("\r\n", "\n");

        let polled = seen.results_for(start)?.only(ToolKind::Poll);
        let last_poll = polled.answered.last().map_or(0, |(step, _)| step.line);
        let written = seen.written_before(start, last_poll)?;
        control(!seen.launches(start)?.is_empty(), "the probe was not launched")?;
        // Other lines may stand between them, such as a terminal's echo of the input.
        let mut rest = claimed.as_str();
        for line in written.lines() {
            match arrival::after(line, rest) {
                Some(after) => rest = after,
                None => check.fail(
                    transcript.broke(RecordRule::Truthful),
                    format!("`{line}`, which the probe wrote"),
                    "the polled transcript lacks it",
                    &transcript.place,
                ),
            }
        }

        if polled.says("truncated", |results| &results.truncated).unwrap_or(false) {
            return Ok(transcript.witness());
        }
        for poll in context_polls(seen)? {
            let due = Span::of(LedgerTool::POLL, &poll).and_then(|span| at_offsets(&span));
            check.equal(
                poll.wrong("output"),
                "the output in the context's poll",
                due,
                Some(poll.text("output")),
                &poll.place,
            );
        }
        if seen.manifest().extractor(ToolKind::Poll, |results| &results.output).is_none() {
            return Err(Unjudged::unsupported("the manifest has no `results.output`"));
        }
        polled.was_understood()?;
        check.equal(
            transcript.broke(RecordRule::Truthful),
            "the output that the model got",
            claimed,
            polled.output(),
            polled.last()?.place(),
        );
        Ok(transcript.witness())
    },
);

pub static ACTIONS: Requirement = rule(
    "claim.actions",
    "The ledger's actions are the steps that the model asked for, no more and no fewer, but for one in flight at a kill.",
    |seen, check| {
        let ledger = ledger(seen)?;
        let steps = seen.matching(|step: &ToolCall| step.kind != ToolKind::Run)?;
        let asked: Vec<ToolKind> = steps.iter().map(|step| step.kind).collect();
        let recorded: Vec<ToolKind> = ledger.actions().iter().map(|action| action.tool.0).collect();
        let results = seen.all::<ToolResult>()?;
        let in_flight = steps
            .last()
            .is_some_and(|last| results.iter().all(|result| result.step != last.number));
        if !(in_flight && recorded == asked[..asked.len() - 1]) {
            check.equal(
                RecordKind::Action.broke(RecordRule::Truthful),
                "the actions",
                asked,
                recorded,
                ledger.place("agent.db"),
            );
        }
        witnessed(steps, "the model asked for no action")
    },
);

pub static STATUS: Requirement = rule(
    "claim.status",
    "Past the grace period, no record says terminal while its process lives, or running once the run is over.",
    |seen, check| {
        let (ledger, start) = (ledger(seen)?, seen.one::<StatusDue>()?.step);
        let copy = seen.find(|copy: &LedgerCopy| copy.moment == Moment::RunOver)?;
        let record = ledger.process()?;
        match serde_json::from_value(record.get("status").clone()) {
            Ok(ProcessStatus::Running) => check.fail(
                record.wrong("status"),
                "no `running` once the run is over",
                "`running`",
                &record.place,
            ),
            Ok(status) if status.is_terminal() && copy.alive.contains(&start) => {
                check.fail(
                    record.broke(RecordRule::Truthful),
                    format!("a process that is `{status}` is gone"),
                    "it is alive",
                    copy.place(),
                );
            }
            Ok(_) => {}
            Err(_) => check.fail(
                record.wrong("status"),
                "a status that the contract knows",
                record.shown("status"),
                &record.place,
            ),
        }
        Ok(record.witness())
    },
);
