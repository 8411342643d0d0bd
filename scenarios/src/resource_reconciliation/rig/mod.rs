//! What the resource stories act through: the runner's verbs, the provider, and real things.

mod faults;
mod files;
mod groups;
mod operations;
mod passes;
mod things;
mod verbs;

use std::collections::{BTreeMap, BTreeSet};

use runcert_harness::manifest::Resources;
use runcert_harness::provider::Provider;
use runcert_harness::provider::resources::Fleet;
use runcert_harness::stage::Stage;

pub use things::{folder, identities, path_to, write};
pub use verbs::{Request, inventory, owned, show};

use super::facts::Thing;
use super::wire::Sweep;

pub struct Rig<'a> {
    pub stage: &'a mut Stage,
    pub provider: Provider,
    pub fleet: Fleet,
    pub section: Resources,
    /// What each pass is told besides its operation.
    pub context: Sweep,
    groups: BTreeMap<Thing, Vec<groups::Member>>,
    /// Numbers the probes, and the lines that they are sent.
    serial: u32,
    ended: BTreeSet<String>,
    listing_fails: bool,
}

impl<'a> Rig<'a> {
    pub fn open(stage: &'a mut Stage) -> Self {
        let provider = stage.provider.clone();
        Self {
            section: stage.manifest.resources.clone().expect("the scenario needs the capability"),
            fleet: Fleet::serve(&provider),
            stage,
            provider,
            context: Sweep::default(),
            groups: BTreeMap::new(),
            serial: 0,
            ended: BTreeSet::new(),
            listing_fails: false,
        }
    }
}
