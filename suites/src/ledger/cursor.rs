//! Cursors: `v1:PROCESS_ID:OFFSET`.

use super::{Ledger, LedgerTool, Record};
use crate::requirements::prelude::Unjudged;

/// The largest offset that every JSON reader holds exactly is one below this.
const OFFSET_LIMIT: u64 = 1 << 53;

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Cursor<'a> {
    pub(crate) process: &'a str,
    pub(crate) offset: u64,
}

impl<'a> Cursor<'a> {
    pub(crate) fn parse(text: &'a str) -> Option<Self> {
        let (process, digits) = text.strip_prefix("v1:")?.split_once(':')?;
        let offset =
            digits.bytes().all(|byte| byte.is_ascii_digit()).then(|| digits.parse().ok())??;
        (offset < OFFSET_LIMIT).then_some(Self { process, offset })
    }
}

/// The stretch of output that a record's `cursor` and `nextCursor` enclose.
#[derive(Clone, Copy)]
pub(crate) struct Span<'a> {
    pub(crate) tool: LedgerTool,
    pub(crate) from: u64,
    pub(crate) to: u64,
    pub(crate) record: &'a Record,
}

impl<'a> Span<'a> {
    pub(crate) fn of(tool: LedgerTool, record: &'a Record) -> Option<Self> {
        let offset = |field| Cursor::parse(record.text(field)).map(|cursor| cursor.offset);
        Some(Self { tool, from: offset("cursor")?, to: offset("nextCursor")?, record })
    }
}

impl Ledger {
    /// The start, poll and terminate audits, in time order.
    pub(crate) fn spans(&self) -> Result<Vec<Span<'_>>, Unjudged> {
        let with_cursors = self.audits().filter(|(tool, _)| *tool != LedgerTool::STDIN);
        let spans: Option<Vec<Span>> =
            with_cursors.map(|(tool, record)| Span::of(tool, record)).collect();
        spans.ok_or_else(|| Unjudged::because("it depends on cursor.format"))
    }

    pub(crate) fn poll_spans(&self) -> Result<Vec<Span<'_>>, Unjudged> {
        let polls: Vec<Span> =
            self.spans()?.into_iter().filter(|span| span.tool == LedgerTool::POLL).collect();
        if polls.is_empty() {
            Err(Unjudged::because("there is no poll audit; see claim.actions"))
        } else {
            Ok(polls)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Cursor;

    #[test]
    fn an_offset_is_decimal_digits_below_two_to_the_53() {
        assert_eq!(
            Cursor::parse("v1:p:9007199254740991"),
            Some(Cursor { process: "p", offset: (1 << 53) - 1 })
        );
        for wrong in [
            "v1:p:9007199254740992",
            "v1:p:+1",
            "v1:p:",
            "v1:p:1e3",
            "v1:p:-0",
            "v2:p:1",
            "v1:p:1:2",
            "v1:1",
        ] {
            assert_eq!(Cursor::parse(wrong), None, "{wrong}");
        }
    }
}
