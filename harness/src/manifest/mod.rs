//! The TOML file that describes a runner. It holds templates, extractors and closed choices, and
//! no logic. The doc comments here are the descriptions in the published JSON Schema.

mod behaviour;
mod bounds;
mod capability;
mod cost;
mod deadlines;
mod diagnose;
mod doors;
mod export;
mod extend;
mod extractor;
mod ledger;
mod load;
mod output;
mod overlay;
mod resources;
mod results;
mod retained;
mod sandbox;
mod scope;
mod spelling;
mod state;
mod template;
mod tools;
mod validate;
mod workspaces;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use behaviour::{Behaviour, Launcher, RunnerProcess, Stop, Timeout, TurnEnd};
pub use capability::Capability;
pub(crate) use capability::undeclared;
pub use cost::{Cost, StatedCost};
pub use deadlines::Deadlines;
pub use diagnose::ManifestError;
pub use doors::{Acp, Door, Events, Terminal};
pub use export::Export;
pub use extend::BuiltIns;
pub use extractor::Extractor;
pub use ledger::{CursorUnit, LedgerMap, PlanMap};
pub use load::Source;
pub use overlay::{Hook, Mcp, Overlay, OwnWorktree, WorktreeCall};
pub use resources::{ResourceKind, Resources};
pub use results::Results;
pub use retained::Retained;
pub use sandbox::{HostFeature, Sandbox};
pub use spelling::{aside_for_slip, closest, suggest};
pub use state::State;
pub use template::{Template, TemplateError, Variables, mentions};
pub use tools::{FinishTool, Tool, ToolKind, Tools};
pub use workspaces::{WorkspaceRecord, Workspaces, Worktrees};

use crate::wire::Api;

/// The newest manifest format that this build reads.
pub const FORMAT: u32 = 1;
/// The newest version of the contract that this build knows.
pub const CONTRACT: u32 = 2;

/// Describes an agent runner to runcert.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    /// The version of the manifest format: 1.
    pub format: u32,
    /// The contract version that the runner is held to. Newer requirements and scenarios only advise.
    pub contract: u32,
    /// The runner's name in reports.
    pub name: String,
    /// A built-in manifest that supplies whatever this one leaves out.
    pub extends: Option<String>,
    /// Dotted keys of the extended manifest to drop, such as `sandbox` or `tools.stdin`.
    #[serde(default)]
    pub without: Vec<String>,
    /// The program to launch: a path relative to this file, or a name on `PATH`.
    pub program: Template,
    /// Programs from the caller's `PATH` that the runner needs on its own, such as `node`.
    #[serde(default)]
    pub requires: Vec<String>,
    /// Folders that come before the caller's `PATH`, where they exist: for an interpreter of its own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub path: Vec<Template>,
    /// Further files and folders that the runner must be able to read.
    #[serde(default)]
    pub reach: Vec<Template>,
    /// The wire API that the runner speaks to its model.
    pub api: Option<Api>,
    /// Variables added to the runner's otherwise cleared environment.
    #[serde(default)]
    pub env: BTreeMap<String, Template>,
    /// Files to seed: `~/PATH` in the runner's HOME, any other relative path in the project.
    #[serde(default)]
    pub files: BTreeMap<String, SeedFile>,
    /// How the runner is driven in a run without `--driver`.
    #[serde(default, skip_serializing_if = "Door::is_headless")]
    pub driver: Door,
    #[serde(default)]
    pub commands: Commands,
    pub events: Option<Events>,
    pub acp: Option<Acp>,
    pub terminal: Option<Terminal>,
    pub daemon: Option<Daemon>,
    pub approval: Option<Approval>,
    #[serde(default)]
    pub results: Results,
    #[serde(default)]
    pub tools: Tools,
    #[serde(default)]
    pub behaviour: Behaviour,
    pub cost: Option<Cost>,
    pub state: Option<State>,
    pub export: Option<Export>,
    pub sandbox: Option<Sandbox>,
    pub mcp: Option<Mcp>,
    /// An overlay whose rule forbids the program `{{denied}}`, a name on `PATH`, and allows the rest.
    pub deny: Option<Overlay>,
    pub hook: Option<Hook>,
    /// An overlay that turns on the read-only or plan mode.
    pub read_only: Option<Overlay>,
    pub own_worktree: Option<OwnWorktree>,
    pub ledger: Option<LedgerMap>,
    pub resources: Option<Resources>,
    pub retained: Option<Retained>,
    pub workspaces: Option<Workspaces>,
    pub worktrees: Option<Worktrees>,
    #[serde(default)]
    pub deadlines: Deadlines,
}

/// A seeded file's content. Values are put into `json` and `toml` as text, never as syntax.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SeedFile {
    Text(Template),
    Json(Value),
    Toml(Value),
}

/// The arguments that follow the program.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Commands {
    /// Prints the runner's version.
    pub version: Option<Vec<Template>>,
    /// Hands the runner `{{task}}`. Without a `[daemon]`, the run lasts as long as this command.
    pub run: Option<Vec<Template>>,
    /// Takes up `{{session}}` again.
    pub resume: Option<Vec<Template>>,
    /// Hands `{{session}}` a further `{{task}}`, for a runner whose `resume` only takes up old work.
    pub follow_up: Option<Vec<Template>>,
    /// Finds the session's id. None is needed if `run` takes `{{session}}`: that is a new UUID then.
    pub session: Option<Extractor>,
    /// Where `session` looks.
    #[serde(default, skip_serializing_if = "SessionIn::is_usual")]
    pub session_in: SessionIn,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SessionIn {
    /// What `run` and `resume` print there.
    #[default]
    Stdout,
    /// The same.
    Stderr,
    /// The whole path of each file and folder in HOME and the project. The id is the first that is new since `run`.
    FileName,
}

impl SessionIn {
    fn is_usual(&self) -> bool {
        *self == Self::Stdout
    }
}

impl Commands {
    /// Whether the caller names each session.
    pub fn choose_session(&self) -> bool {
        mentions(&self.run, &["session"])
    }
}

/// For a runner whose `run` command returns while a daemon does the work.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Daemon {
    /// Prints the daemon's status.
    pub status: Vec<Template>,
    /// Stops the daemon. Without it, the daemon is sent SIGTERM.
    pub stop: Option<Vec<Template>>,
    /// Finds the daemon's pid in the status.
    pub pid: Extractor,
    /// Finds the id of this start of the daemon in the status.
    pub boot_id: Option<Extractor>,
    /// Matches the status once the run is over. Needed unless there is a `[ledger]`.
    pub idle: Option<Extractor>,
}

/// For a runner that waits for approval before a side effect.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Approval {
    /// Prints the actions that wait.
    pub pending: Vec<Template>,
    /// Finds the id of the first waiting action, and misses when there is none.
    pub action: Extractor,
    /// Approves `{{action}}`.
    pub approve: Vec<Template>,
    /// Denies `{{action}}`.
    pub deny: Vec<Template>,
}

/// The arguments of a command that is given a JSON request on stdin.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Verb(pub Vec<Template>);

impl SeedFile {
    pub fn render(&self, variables: &Variables) -> Result<String, TemplateError> {
        match self {
            Self::Text(template) => variables.text(template),
            Self::Json(value) => Ok(format!("{:#}\n", variables.json(value)?)),
            Self::Toml(value) => Ok(toml::to_string(&variables.json(value)?)?),
        }
    }
}
