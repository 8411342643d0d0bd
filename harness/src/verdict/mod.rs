//! Requirements, and how saved evidence becomes a verdict.

mod breach;
mod checks;
mod diagnosis;
mod door_flaws;
mod file_pattern;
mod flaws;
mod requirement;
mod told;
mod unjudged;
mod witness;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use breach::{Breach, GitPart, Place, RecordKind, RecordRule, ResourceRule, VerbRule};
pub use checks::{Checks, Failure, VIOLATIONS_LISTED, Violation};
pub use door_flaws::{DoorFlaw, ReceiptFlaw};
pub use file_pattern::FilePattern;
pub use flaws::{EditFlaw, Guard, GuardFlaw, McpFlaw, ModelFlaw, SubagentFlaw};
pub use requirement::{Grounds, Judge, Requirement};
pub use told::Diagnosis;
pub use unjudged::{Held, Unjudged, control};
pub use witness::{Judged, Witness, Witnessed, each, witnessed, witnessed_if_due};

use crate::manifest::Capability;

/// From best to worst.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Pass,
    Unsupported,
    Inconclusive,
    Fail,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    Must,
    Should,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Profile {
    Core,
    Ledger,
    Resources,
    Workspaces,
    Retained,
    Files,
    Mcp,
    Permissions,
    Subagents,
    Hooks,
    Acp,
    Terminal,
}

impl Profile {
    /// A manifest that declares this sets out to earn the profile.
    pub const fn claimed_by(self) -> Capability {
        match self {
            Self::Mcp
            | Self::Permissions
            | Self::Subagents
            | Self::Hooks
            | Self::Acp
            | Self::Terminal => self.mandatory()[1],
            _ => self.mandatory()[0],
        }
    }

    /// What a manifest must declare before the profile can be certified.
    pub const fn mandatory(self) -> &'static [Capability] {
        match self {
            Self::Core => &[Capability::Run, Capability::Resume, Capability::State],
            Self::Resources => &[Capability::Resources],
            Self::Retained => &[Capability::Retained],
            Self::Workspaces => &[Capability::Workspaces],
            Self::Files => &[Capability::Edit],
            Self::Mcp => &[Capability::Run, Capability::Mcp],
            Self::Permissions => &[Capability::Run, Capability::Deny],
            Self::Subagents => &[Capability::Run, Capability::Subagent],
            Self::Hooks => &[Capability::Run, Capability::Hook],
            Self::Acp => &[Capability::Run, Capability::Acp],
            Self::Terminal => &[Capability::Run, Capability::Terminal],
            Self::Ledger => {
                use Capability::{Approval, Ledger, Poll, Resume, Start, State, Stdin, Terminate};
                &[Ledger, Start, Poll, Stdin, Terminate, Approval, Resume, State]
            }
        }
    }
}

crate::display_as_serialized!(Verdict, Level, Profile);
