//! How a runner offers the resource contract.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Template, Verb};

/// For a runner that keeps a registry of what its operations own.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Resources {
    /// The folder that holds every record, registry, receipt and copy, below the project or HOME.
    pub state: Template,
    /// How the name of a staging folder of the runner's own starts.
    pub staging_prefix: String,
    #[serde(default)]
    pub kinds: ResourceKinds,
    pub verbs: ResourceVerbs,
}

/// The runner's spelling of each kind of resource.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ResourceKinds {
    /// A remote workspace at the provider.
    pub workspace: String,
    /// An agent at the provider.
    pub agent: String,
    /// A session at the provider.
    pub provider_session: String,
    /// A process group on this host.
    pub process_group: String,
    /// A temporary folder of the runner's own.
    pub staging_folder: String,
}

impl Default for ResourceKinds {
    fn default() -> Self {
        Self {
            workspace: "workspace".into(),
            agent: "agent".into(),
            provider_session: "provider-session".into(),
            process_group: "process-group".into(),
            staging_folder: "staging-folder".into(),
        }
    }
}

/// The command for each verb. Each reads a JSON request on stdin, and prints a JSON reply.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ResourceVerbs {
    /// Begins an operation, or adds to its record.
    pub record: Verb,
    /// Makes a resource an operation's own.
    pub register: Verb,
    /// Gives a resource up without touching it.
    pub release: Verb,
    /// Prints an operation's resources, its stored receipt and the paths of its files.
    pub show: Verb,
    /// Releases what an ended operation owns, and prints a receipt.
    pub reconcile: Verb,
    /// Reconciles every operation that needs it, and prints the counts.
    pub sweep: Verb,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ResourceKind {
    Workspace,
    Agent,
    ProviderSession,
    ProcessGroup,
    StagingFolder,
}

impl ResourceKinds {
    pub fn spelling(&self, kind: ResourceKind) -> &str {
        match kind {
            ResourceKind::Workspace => &self.workspace,
            ResourceKind::Agent => &self.agent,
            ResourceKind::ProviderSession => &self.provider_session,
            ResourceKind::ProcessGroup => &self.process_group,
            ResourceKind::StagingFolder => &self.staging_folder,
        }
    }
}
