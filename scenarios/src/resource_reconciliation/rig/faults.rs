//! Makes the provider go wrong, or hold a pass in the middle of its work.

use runcert_harness::driver::VerbInFlight;
use runcert_harness::provider::resources::LIST;
use runcert_harness::provider::{Fault, Hold, Route, Rule, Side};
use runcert_harness::stage::Story;

use super::Rig;
use crate::resource_reconciliation::facts::Thing;

impl Rig<'_> {
    /// Makes the provider's calls of `route` about `thing` go wrong, until it is healed.
    pub fn spoil(&self, route: Route, thing: &Thing, fault: Fault) {
        self.provider.inject(about(thing, Rule::always(route, fault)));
    }

    pub fn spoil_listing(&mut self) {
        self.listing_fails = true;
        self.provider.inject(Rule::always(LIST, Fault::fail(500, "internal")));
    }

    pub fn heal(&mut self) {
        self.listing_fails = false;
        self.provider.heal();
    }

    /// Starts a pass, and returns when the provider holds its call of `route` about `thing`.
    pub fn hold_pass(
        &mut self,
        operation: &str,
        route: Route,
        thing: &Thing,
        side: Side,
    ) -> Story<(VerbInFlight, Hold)> {
        let hold = Hold::default();
        self.provider.inject(about(thing, Rule::once(route, Fault::Hold(side, hold.clone()))));
        let pass = self.start(&self.reconciliation(operation))?;
        crate::verbs::await_held(self.stage, &hold, &pass, route)?;
        Ok((pass, hold))
    }

    /// The same, and kills the pass there.
    pub fn kill_pass(&mut self, operation: &str, route: Route, thing: &Thing, side: Side) -> Story {
        let (pass, hold) = self.hold_pass(operation, route, thing, side)?;
        self.stage.program.kill_verb(&pass)?;
        self.finish(pass)?;
        hold.cut();
        Ok(())
    }
}

fn about(thing: &Thing, rule: Rule) -> Rule {
    let id = thing.identity.clone();
    rule.only(move |call| call.parameter("id") == id)
}
