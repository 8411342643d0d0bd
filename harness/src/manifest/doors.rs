//! The ways into a runner, and its manifest as it looks through each.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Capability, Commands, Extractor, Hook, Manifest, Mcp, Overlay, RunnerProcess, SeedFile,
    Template,
};

/// A way of driving a runner.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Door {
    /// By the manifest's `[commands]`, as a script does.
    #[default]
    Headless,
    /// Over the Agent Client Protocol, as an editor does.
    Acp,
    /// At a terminal, as a person does.
    Terminal,
}

crate::display_as_serialized!(Door);

impl Door {
    pub fn is_headless(&self) -> bool {
        *self == Self::Headless
    }
}

/// How the runner serves an editor over the Agent Client Protocol.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Acp {
    /// The arguments with which it speaks the protocol on stdin and stdout.
    pub command: Vec<Template>,
    /// An adapter to launch in the runner's place. `{{program}}` tells it where the runner is.
    pub program: Option<Template>,
    /// The id of the method to `authenticate` with before a session is opened.
    pub auth: Option<String>,
    /// Takes the place of `behaviour.runner_process`.
    pub runner_process: Option<RunnerProcess>,
    /// The overlay under which it asks before each command. It is empty if it always does.
    pub asking: Option<Overlay>,
    /// As in `[deny]`.
    #[serde(default)]
    pub args: Vec<Template>,
    /// As in `[deny]`.
    #[serde(default)]
    pub env: BTreeMap<String, Template>,
    /// As in `[deny]`.
    #[serde(default)]
    pub files: BTreeMap<String, SeedFile>,
}

/// How a person uses the runner at a terminal.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Terminal {
    /// The arguments with which it opens a new session, and waits for a task.
    pub command: Vec<Template>,
    /// The same for the latest session, or for `{{session}}`.
    pub resume: Option<Vec<Template>>,
    /// Finds the session's id on the screen.
    pub session: Option<Extractor>,
    /// A regex that matches the screen when a task can be typed. `^` and `$` match at each row.
    pub ready: String,
    /// A regex that matches while it works, for a screen on which `ready` matches then too.
    pub busy: Option<String>,
    /// What it may ask at its start, such as whether to trust the folder, if no setting prevents that.
    pub dialog: Option<Dialog>,
    /// The keys that send a task off. Without it, Enter.
    pub submit: Option<String>,
    /// The keys that break off a turn. Without it, Ctrl-C.
    pub interrupt: Option<String>,
    /// The keys that end the program when it is ready. Without it, Ctrl-D.
    pub quit: Option<String>,
    /// As in `[deny]`.
    #[serde(default)]
    pub args: Vec<Template>,
    /// As in `[deny]`.
    #[serde(default)]
    pub env: BTreeMap<String, Template>,
    /// As in `[deny]`.
    #[serde(default)]
    pub files: BTreeMap<String, SeedFile>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Dialog {
    /// A regex that matches the screen while the dialog is open.
    pub shows: String,
    /// The keys that answer it.
    pub keys: String,
}

/// The runner's own account of its tool calls. Each extractor finds the calls' ids in a line of stdout.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Events {
    /// Of those that the line announces.
    pub begun: Extractor,
    /// Of those that it gives a final status.
    pub ended: Extractor,
    /// Of those that it says have failed. If it finds no id, that holds of all that end there.
    pub failed: Option<Extractor>,
}

impl Acp {
    pub fn overlay(&self) -> Overlay {
        let Self { args, env, files, .. } = self.clone();
        Overlay { args, env, files }
    }
}

impl Terminal {
    pub fn overlay(&self) -> Overlay {
        let Self { args, env, files, .. } = self.clone();
        Overlay { args, env, files }
    }
}

impl Manifest {
    /// What stories and judges go by when the runner is driven through `door`: that door's commands
    /// and settings, and nothing that only a headless run has. It asks for permission only in a
    /// scenario that `needs` it to.
    pub fn through(&self, door: Door, needs: &[Capability]) -> Self {
        let mut seen = Self { driver: door, ..self.clone() };
        let (run, resume, overlay) = match (door, &mut seen.acp, &self.terminal) {
            (Door::Acp, Some(acp), _) => {
                let must_ask = |need| matches!(need, &Capability::Approval | Capability::AcpAsking);
                acp.asking.take_if(|_| !needs.iter().any(must_ask));
                let overlay = acp.overlay().under(&acp.asking.clone().unwrap_or_default());
                seen.behaviour.runner_process =
                    acp.runner_process.unwrap_or(self.behaviour.runner_process);
                (acp.command.clone(), Some(acp.command.clone()), overlay)
            }
            (Door::Terminal, _, Some(terminal)) => {
                (terminal.command.clone(), terminal.resume.clone(), terminal.overlay())
            }
            _ => return seen,
        };
        seen.commands = Commands {
            version: self.commands.version.clone(),
            run: Some(overlay.added_to(&run)),
            resume: resume.map(|resume| overlay.added_to(&resume)),
            ..Commands::default()
        };
        Overlay { env: seen.env, files: seen.files, .. } = Overlay::base_of(self).under(&overlay);
        (seen.daemon, seen.approval, seen.ledger, seen.events, seen.cost, seen.export) =
            Default::default();
        (seen.resources, seen.retained, seen.workspaces, seen.worktrees) = Default::default();
        if seen.adapter().is_some() {
            // An adapter does not take the runner's arguments.
            let has_arguments = |overlay: &Overlay| !overlay.args.is_empty();
            seen.commands.version = None;
            seen.mcp.take_if(|mcp| has_arguments(&Mcp::overlay(mcp)));
            seen.hook.take_if(|hook| has_arguments(&Hook::overlay(hook)));
            seen.deny.take_if(|deny| has_arguments(deny));
            seen.read_only.take_if(|read_only| has_arguments(read_only));
        }
        seen
    }

    /// What is launched in the runner's place.
    pub fn adapter(&self) -> Option<&Template> {
        self.acp.as_ref().filter(|_| self.driver == Door::Acp)?.program.as_ref()
    }

    /// Whether it waits for a decision before a side effect.
    pub fn asks_permission(&self) -> bool {
        let over_acp = self.driver == Door::Acp && self.acp.iter().any(|acp| acp.asking.is_some());
        self.approval.is_some() || over_acp
    }

    /// Says why a scenario with these `needs` cannot be played through `door`, if so.
    pub fn obstacle(&self, door: Door, needs: &[Capability]) -> Option<String> {
        let lacking = self.through(door, needs).lacks(needs)?;
        Some(match door {
            Door::Acp if needs.contains(&Capability::Approval) && self.acp.is_some() => {
                format!("{lacking}; over ACP, `[acp.asking]` gives approval")
            }
            _ if door.is_headless() || self.lacks(needs).as_ref() == Some(&lacking) => lacking,
            _ => format!("{lacking} that the `{door}` driver can use"),
        })
    }
}
