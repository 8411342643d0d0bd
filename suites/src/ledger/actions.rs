//! The lines of `agent.db`, gathered by action.

use std::collections::hash_map::{Entry, HashMap};
use std::fmt;

use super::{APPROVED, Ledger, LedgerTool, OBSERVATION, RECEIPT, Record};

const WAITING: &str = "waiting-for-confirmation";

pub(crate) struct Action<'a> {
    pub(crate) id: &'a str,
    pub(crate) tool: LedgerTool,
    /// The first line that names it.
    pub(crate) first: &'a Record,
    pub(crate) waits: Vec<&'a Record>,
    pub(crate) approvals: Vec<&'a Record>,
    pub(crate) audits: Vec<&'a Record>,
    /// Its final observations.
    pub(crate) outcomes: Vec<&'a Record>,
    pub(crate) receipts: Vec<&'a Record>,
}

impl fmt::Display for Action<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.tool, self.id)
    }
}

impl Ledger {
    /// The actions of the four tools, in the order in which they began.
    pub(crate) fn actions(&self) -> Vec<Action<'_>> {
        let (mut actions, mut positions) = (Vec::new(), HashMap::new());
        for record in &self.db {
            let (record_type, audited) = (record.record_type(), record.audited_tool());
            if audited.is_none() && ![OBSERVATION, RECEIPT, APPROVED].contains(&record_type) {
                continue;
            }
            let id = record.text("actionId");
            let position = match positions.entry(id) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => {
                    let tool = audited.or_else(|| LedgerTool::named(record.text("tool")));
                    let Some(tool) = tool else { continue };
                    let [waits, approvals, audits, outcomes, receipts] = Default::default();
                    let first = record;
                    actions.push(Action {
                        id,
                        tool,
                        first,
                        waits,
                        approvals,
                        audits,
                        outcomes,
                        receipts,
                    });
                    *new.insert(actions.len() - 1)
                }
            };
            let action = &mut actions[position];
            let list = match record_type {
                OBSERVATION if record.text("status") == WAITING => &mut action.waits,
                OBSERVATION => &mut action.outcomes,
                RECEIPT => &mut action.receipts,
                APPROVED => &mut action.approvals,
                _ => &mut action.audits,
            };
            list.push(record);
        }
        actions
    }
}
