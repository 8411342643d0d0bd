//! The one way in which a scenario changes a runner's configuration.

use std::collections::BTreeMap;

use super::{Manifest, SeedFile, Template};

/// It holds from when it is applied until the scenario ends. A later one wins.
#[derive(Clone, Debug, Default)]
pub struct Overlay {
    /// Put after the manifest's own arguments in each `run`.
    pub args: Vec<Template>,
    pub env: BTreeMap<String, Template>,
    pub files: BTreeMap<String, SeedFile>,
}

impl Overlay {
    /// What holds in every scenario.
    pub fn base_of(manifest: &Manifest) -> Self {
        Self { args: Vec::new(), env: manifest.env.clone(), files: manifest.files.clone() }
    }

    /// Chooses a model that the runner has no price for.
    pub fn unpriced_model_of(manifest: &Manifest) -> Self {
        let args = manifest.cost.iter().flat_map(|cost| cost.unpriced_model.clone()).collect();
        Self { args, ..Self::default() }
    }
}
