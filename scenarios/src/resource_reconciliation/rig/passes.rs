//! Commands that may release things, each between two looks at them.

use runcert_harness::evidence::facts::VerbReply;
use runcert_harness::stage::Story;

use super::{Request, Rig};
use crate::resource_reconciliation::facts::{Case, Fate, Pass, ReceiptDue, Thing, Topic};
use crate::resource_reconciliation::wire::Reconcile;

/// Things, with what a pass owes them and the part of the contract that says so.
type Owed<'a> = (Topic, Fate, &'a [Thing]);

impl Rig<'_> {
    pub fn reconciliation(&self, operation: &str) -> Request {
        Request::Reconcile(Reconcile {
            operation: operation.to_owned(),
            sweep: self.context.clone(),
        })
    }

    /// A pass over one operation. `owed` names all that its receipt may list.
    pub fn reconcile(&mut self, operation: &str, owed: &[Owed]) -> Story<VerbReply> {
        let (has_ended, listing_fails) = (self.ended.contains(operation), self.listing_fails);
        let receipt = ReceiptDue { operation: operation.to_owned(), has_ended, listing_fails };
        self.watch(&self.reconciliation(operation), Some(receipt), owed)
    }

    pub fn sweep(&mut self, owed: &[Owed]) -> Story<VerbReply> {
        self.watch(&Request::Sweep(self.context.clone()), None, owed)
    }

    /// Asks, and records the condition of each thing before and after.
    pub fn watch(
        &mut self,
        request: &Request,
        receipt: Option<ReceiptDue>,
        owed: &[Owed],
    ) -> Story<VerbReply> {
        let mut cases = Vec::new();
        for &(topic, fate, things) in owed {
            for thing in things {
                let before = self.condition(thing)?;
                cases.push(Case {
                    topic,
                    thing: thing.clone(),
                    fate,
                    after: before.clone(),
                    before,
                });
            }
        }
        let reply = self.ask(request)?;
        self.await_ends(cases.iter().filter(|case| case.fate.must_go()).map(|case| &case.thing));
        for case in &mut cases {
            case.after = self.condition(&case.thing)?;
        }
        self.stage.coordinator.record(&Pass { command: reply.command, receipt, cases });
        Ok(reply)
    }
}
