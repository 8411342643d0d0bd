//! The closed choices in which runners may differ.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Template;

/// Lawful differences between runners. A runner is held to what it declares.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Behaviour {
    pub runner_process: RunnerProcess,
    pub launcher: Launcher,
    pub stop: Stop,
    pub timeout: Timeout,
    pub turn_end: TurnEnd,
    /// A stopped process can no longer be polled.
    pub stop_forgets_process: bool,
    /// The end of each background command may bring one more model request, after the answer too.
    pub follows_up: bool,
    /// A started process is ended once it has written more than this many bytes.
    pub output_limit: Option<u64>,
    /// One file that may hold the API key, as long as its mode is 0600.
    pub key_file: Option<Template>,
}

/// Which process is the real runner, where there is no `[daemon]` to name it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum RunnerProcess {
    /// The process that runcert launched.
    #[default]
    Launched,
    /// The process that holds the connection to the model; the launched one is a wrapper.
    ModelClient,
}

/// How a command reaches the probe.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Launcher {
    /// `tools/fixture`, which replaces itself with the probe.
    #[default]
    Direct,
    /// Through a `sh -c` that stays as the parent.
    Shell,
    /// Through `npm run process:fixture`.
    Npm,
    /// Through `sh -c`, and then `npm run` where the host has npm.
    Chain,
}

/// What the `terminate` tool does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Stop {
    /// It ends the command and all that the command started.
    #[default]
    Terminate,
    /// It delivers SIGINT, as Ctrl-C would.
    Interrupt,
}

/// What happens to a command that outlives its timeout.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Timeout {
    /// It is ended, with all that it started.
    #[default]
    Kills,
    /// It goes on in the background, and the model is told so.
    Backgrounds,
}

/// What the final answer does to a command that still runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum TurnEnd {
    /// The command is ended.
    #[default]
    Kills,
    /// The run lasts until the command has ended.
    Waits,
}
