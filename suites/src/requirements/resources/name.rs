//! How the contract and this runner name a thing.

use runcert_harness::evidence::{Evidence, sha256_hex};
use runcert_scenarios::resource_reconciliation::facts::Thing;

#[derive(Debug, PartialEq)]
pub struct Name<'a> {
    pub kind: &'a str,
    pub identity: &'a str,
}

impl<'a> Name<'a> {
    pub fn of(evidence: &'a Evidence, thing: &'a Thing) -> Self {
        let kinds = evidence.manifest().resources.as_ref().map(|section| &section.kinds);
        Self {
            kind: kinds.map_or("", |kinds| kinds.spelling(thing.kind)),
            identity: &thing.identity,
        }
    }

    pub fn is(&self, kind: &str, identity: &str) -> bool {
        *self == Name { kind, identity }
    }

    pub fn id(&self, operation: &str) -> String {
        let Self { kind, identity } = self;
        format!("resource:{:.24}", sha256_hex(format!("{operation}\0{kind}\0{identity}")))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_id_is_what_sha256sum_gives_for_its_three_parts() {
        // printf 'op-1\0agent\0a' | sha256sum
        assert_eq!(
            super::Name { kind: "agent", identity: "a" }.id("op-1"),
            "resource:ca344f7d41854187aaab1183"
        );
    }
}
