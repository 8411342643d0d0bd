//! The tools that a ledger has records for.

use std::fmt;

use runcert_harness::manifest::ToolKind;
use runcert_harness::verdict::RecordKind;

/// The four tools that the ledger contract covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LedgerTool(pub(crate) ToolKind);

impl LedgerTool {
    pub(crate) const START: Self = Self(ToolKind::Start);
    pub(crate) const POLL: Self = Self(ToolKind::Poll);
    pub(crate) const STDIN: Self = Self(ToolKind::Stdin);
    pub(crate) const TERMINATE: Self = Self(ToolKind::Terminate);
    pub(crate) const ALL: [Self; 4] = [Self::START, Self::POLL, Self::STDIN, Self::TERMINATE];

    pub(crate) fn named(name: &str) -> Option<Self> {
        match name {
            "command.start" => Some(Self::START),
            "command.poll" => Some(Self::POLL),
            "command.stdin" => Some(Self::STDIN),
            "command.terminate" => Some(Self::TERMINATE),
            _ => None,
        }
    }

    pub(crate) fn audit(self) -> RecordKind {
        RecordKind::Audit(self.0)
    }
}

impl fmt::Display for LedgerTool {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "command.{}", self.0)
    }
}
