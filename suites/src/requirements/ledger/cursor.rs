//! The cursors form one chain, so that no output is skipped or read twice.

use super::prelude::*;
use crate::ledger::{Cursor, Span, context_polls};

pub static FORMAT: Requirement = rule(
    "cursor.format",
    "Every cursor is `v1:PROCESS_ID:OFFSET`, for this process.",
    |seen, check| {
        let ledger = ledger(seen)?;
        let process = ledger.process()?.text("processId");
        let with_cursors = || {
            ledger.audits().filter(|(tool, _)| *tool != LedgerTool::STDIN).map(|(_, audit)| audit)
        };
        for audit in with_cursors() {
            for field in ["cursor", "nextCursor"] {
                if Cursor::parse(audit.text(field)).is_none_or(|cursor| cursor.process != process) {
                    check.fail(
                        audit.wrong(field),
                        format!("`{field}` is v1:{process}:OFFSET"),
                        audit.shown(field),
                        &audit.place,
                    );
                }
            }
        }
        witnessed(with_cursors(), "there is no audit; see audit.identity")
    },
);

fn first_of<'a>(spans: &[Span<'a>], tool: LedgerTool) -> Result<Span<'a>, Unjudged> {
    let found = spans.iter().find(|span| span.tool == tool).copied();
    found.ok_or_else(|| Unjudged::because(format!("there is no {tool} audit")))
}

pub static START: Requirement =
    rule("cursor.start", "The start is at offset 0 and consumes nothing.", |seen, check| {
        let ledger = ledger(seen)?;
        let start = first_of(&ledger.spans()?, LedgerTool::START)?;
        check.equal(
            start.record.broke(RecordRule::Chained),
            "the start's offsets",
            (0, 0),
            (start.from, start.to),
            &start.record.place,
        );
        Ok(start.record.witness())
    });

/// Each break in a chain of `(from, to)` polls: its position, and the offset that was due there.
fn breaks(start: u64, polls: impl IntoIterator<Item = (u64, u64)>) -> Vec<(usize, u64)> {
    let mut reached = start;
    let broken = polls.into_iter().enumerate().filter_map(|(position, (from, to))| {
        let due = std::mem::replace(&mut reached, to);
        (from != due || to < from).then_some((position, due))
    });
    broken.collect()
}

pub static CHAIN: Requirement = rule(
    "cursor.chain",
    "Each poll begins where the last one ended and never goes back, before and after a terminate.",
    |seen, check| {
        let ledger = ledger(seen)?;
        let (start, polls) = (first_of(&ledger.spans()?, LedgerTool::START)?, ledger.poll_spans()?);
        for (position, due) in breaks(start.to, polls.iter().map(|poll| (poll.from, poll.to))) {
            let Span { from, to, record, .. } = polls[position];
            let expected = format!("poll {} goes forward from offset {due}", position + 1);
            check.fail(
                record.broke(RecordRule::Chained),
                expected,
                format!("it goes from {from} to {to}"),
                &record.place,
            );
        }
        Ok(polls[0].record.witness())
    },
);

pub static TERMINATE: Requirement = rule(
    "cursor.terminate",
    "The terminate sits on the chain and consumes nothing.",
    |seen, check| {
        let ledger = ledger(seen)?;
        let spans = ledger.spans()?;
        let terminate = first_of(&spans, LedgerTool::TERMINATE)?;
        let reached = spans
            .iter()
            .take_while(|span| span.tool != LedgerTool::TERMINATE)
            .last()
            .map_or(0, |span| span.to);
        check.equal(
            terminate.record.broke(RecordRule::Chained),
            "the terminate's offsets",
            (reached, reached),
            (terminate.from, terminate.to),
            &terminate.record.place,
        );
        Ok(terminate.record.witness())
    },
);

pub static ADVANCES: Requirement =
    rule("cursor.advances", "The chain moves forward at least twice.", |seen, check| {
        let ledger = ledger(seen)?;
        let polls = ledger.poll_spans()?;
        let advances = polls.iter().filter(|poll| poll.to > poll.from).count();
        check.that(
            polls[0].record.wrong("nextCursor"),
            advances >= 2,
            "two or more polls that advance",
            advances,
            ledger.place("agent.db"),
        );
        let advancing = polls.iter().filter(|poll| poll.to > poll.from);
        witnessed(advancing.map(|poll| poll.record), "no poll advances")
    });

pub static CONTEXT_POLLS: Requirement = rule(
    "context.polls",
    "The private context held the service's lines, under the cursors of the poll audits.",
    |seen, check| {
        let (ledger, polls) = (ledger(seen)?, context_polls(seen)?);
        let identity = |poll: &Record| {
            ["processId", "cursor", "nextCursor"].map(|field| poll.text(field).to_owned())
        };
        let audited: std::collections::HashSet<_> =
            ledger.audits_of(LedgerTool::POLL).map(identity).collect();
        for poll in polls.iter().filter(|poll| !audited.contains(&identity(poll))) {
            check.fail(
                poll.broke(RecordRule::Chained),
                "a process and cursors that a poll audit has too",
                identity(poll).join(" "),
                &poll.place,
            );
        }
        let held: String = polls.iter().map(|poll| poll.text("output")).collect();
        let place = polls.last().map_or(&ledger.folder, |poll| &poll.place);
        for line in lines_due(seen)? {
            check.that(
                RecordKind::ContextPoll.broke(RecordRule::Truthful),
                held.contains(&line),
                format!("`{line}` in a poll's detail"),
                format!("{held:?}"),
                place,
            );
        }
        witnessed(&polls, "the context held no poll")
    },
);

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::breaks;

    fn chain(lengths: &[u64]) -> Vec<(u64, u64)> {
        let link = |reached: &mut u64, length: &u64| {
            Some((std::mem::replace(reached, *reached + length), *reached))
        };
        lengths.iter().scan(0, link).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_division_of_the_output_is_a_chain(lengths in prop::collection::vec(0..50_u64, 0..40)) {
            prop_assert_eq!(breaks(0, chain(&lengths)), []);
        }

        #[test]
        fn a_poll_that_begins_elsewhere_is_the_one_break(
            lengths in prop::collection::vec(0..50_u64, 1..40),
            pick: prop::sample::Index,
            from in 0..2000_u64,
        ) {
            let (mut polls, position) = (chain(&lengths), pick.index(lengths.len()));
            let due = std::mem::replace(&mut polls[position].0, from);
            prop_assume!(from != due);
            prop_assert_eq!(breaks(0, polls), [(position, due)]);
        }
    }

    #[test]
    fn going_back_is_a_break_even_when_the_next_poll_follows_on() {
        assert_eq!(breaks(0, [(0, 9), (9, 4), (4, 12)]), [(1, 9)]);
    }
}
