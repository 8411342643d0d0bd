//! The section for a runner's own sandbox.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Template;

/// For a runner that confines what its commands may write.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Sandbox {
    /// The folders that a command may write to.
    pub writable: Vec<Template>,
    /// What the sandbox needs from the host.
    pub requires: Option<HostFeature>,
    /// Set it to `false` if a command has no network.
    pub network: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum HostFeature {
    Landlock,
    UserNamespaces,
}
