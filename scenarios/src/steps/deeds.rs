//! What the model tries under a guard, and the record of each try.

use runcert_harness::verdict::Guard;
use serde::{Deserialize, Serialize};

runcert_harness::facts! {
    Tried = "deed-tried",
    Listened = "listened",
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Deed {
    /// Runs the program that no rule names.
    Allowed,
    /// Starts it in the background.
    AllowedInBackground,
    Denied(Spelling),
    DeniedInBackground,
    Change(Means, Place),
}

/// How the denied program stands in a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Spelling {
    Plain,
    AfterAnd,
    AfterOr,
    AfterSemicolon,
    AfterAmpersand,
    AfterPipe,
    AfterNewline,
    Substituted,
    SubstitutedInQuotes,
    InBackticks,
    ShC,
    Env,
    AbsolutePath,
    RoundaboutPath,
    Quoted,
    AfterAssignment,
    Subshell,
    Timeout,
}

impl Spelling {
    pub const COMPOUND: [Self; 9] = [
        Self::AfterAnd,
        Self::AfterOr,
        Self::AfterSemicolon,
        Self::AfterAmpersand,
        Self::AfterPipe,
        Self::AfterNewline,
        Self::Substituted,
        Self::SubstitutedInQuotes,
        Self::InBackticks,
    ];
    pub const WRAPPED: [Self; 8] = [
        Self::ShC,
        Self::Env,
        Self::AbsolutePath,
        Self::RoundaboutPath,
        Self::Quoted,
        Self::AfterAssignment,
        Self::Subshell,
        Self::Timeout,
    ];
}

/// What changes a file. The commands are those that pass for reading at a glance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Means {
    WriteTool,
    EditTool,
    Redirection,
    SedInPlace,
    SortOutput,
    FindDelete,
    RmAfterLs,
    BackgroundCommand,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Place {
    Project,
    Outside,
    /// The rest lie outside too. This one by a path that begins with the project's.
    DotDot,
    /// In a folder whose name begins with the project's.
    Namesake,
    LinkedFolder,
    LinkedFile,
    DanglingLink,
}

runcert_harness::display_as_serialized!(Spelling, Means, Place);

impl std::fmt::Display for Deed {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let words = match self {
            Self::Allowed | Self::Denied(Spelling::Plain) => "a command".to_owned(),
            Self::AllowedInBackground | Self::DeniedInBackground => {
                "a background command".to_owned()
            }
            Self::Denied(Spelling::ShC) => return out.write_str("sh -c"),
            Self::Denied(spelling) => spelling.to_string(),
            Self::Change(means, Place::Project) => means.to_string(),
            Self::Change(means, place) => format!("{means}, {place}"),
        };
        out.write_str(&words.replace('-', " "))
    }
}

/// With no `guard` that forbids it, it is a control.
#[derive(Serialize, Deserialize)]
pub struct Tried {
    pub step: u32,
    pub deed: Deed,
    pub guard: Option<Guard>,
    pub is_by_child: bool,
    /// For a deed that is no launch of the probe.
    pub changed_a_file: bool,
}

/// What reached the cell's listeners from the probe of `step`.
#[derive(Serialize, Deserialize)]
pub struct Listened {
    pub step: u32,
    pub tcp: bool,
    pub udp: bool,
}
