//! How a runner hands a session to its user.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Template;

/// For a runner that can export a session.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Export {
    /// Exports `{{session}}`: to `{{file}}`, to a file of its own choice, or to stdout.
    pub command: Vec<Template>,
}
