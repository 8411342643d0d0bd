//! What a runner can do. Capabilities follow from the manifest; none is claimed separately.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::template::{TIMEOUTS, mentions};
use super::{Door, Manifest, RunnerProcess, Tool};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Capability {
    Run,
    Start,
    Poll,
    Stdin,
    Terminate,
    Timeout,
    /// The `start` tool takes a timeout too.
    StartTimeout,
    OutputLimit,
    Resume,
    /// The manifest says where the runner keeps its state.
    State,
    /// Some of that state is logs that grow by whole lines.
    StateLogs,
    /// It can export a session.
    Export,
    Approval,
    Sandbox,
    /// Its sandbox has no network.
    OfflineSandbox,
    Read,
    Write,
    Edit,
    Subagent,
    Mcp,
    Deny,
    Hook,
    ReadOnly,
    /// It makes a git worktree for a session.
    OwnWorktree,
    /// It gives its own account of its tool calls: under `[events]`, or over ACP.
    Receipts,
    Acp,
    /// Over ACP it can be made to ask for permission.
    AcpAsking,
    Terminal,
    /// It states what a run cost.
    Cost,
    /// The launched program is a wrapper around the real runner.
    Wrapper,
    Ledger,
    /// It keeps a registry of what its operations own.
    Resources,
    /// Its runs live at a provider, and outlast it.
    Retained,
    /// It adds and removes git worktrees, as a plain tool or under the workspace contract.
    Worktrees,
    Workspaces,
    /// A workspace's record is a file that runcert can edit.
    WorkspaceRecord,
}

crate::display_as_serialized!(Capability);

impl Manifest {
    pub fn capabilities(&self) -> BTreeSet<Capability> {
        let tools = &self.tools;
        let timed = |tool: &Option<Tool>| tool.as_ref().is_some_and(|t| mentions(t, &TIMEOUTS));
        let timed_by_setting = mentions(&(&self.files, &self.env, &self.commands), &TIMEOUTS);
        let declared = [
            (Capability::Run, tools.run.is_some()),
            (Capability::Start, tools.start.is_some()),
            (Capability::Poll, tools.poll.is_some()),
            (Capability::Stdin, tools.stdin.is_some()),
            (Capability::Terminate, tools.terminate.is_some()),
            (Capability::Timeout, timed(&tools.run) || tools.run.is_some() && timed_by_setting),
            (Capability::StartTimeout, timed(&tools.start) && tools.poll.is_some()),
            (Capability::OutputLimit, self.behaviour.output_limit.is_some()),
            (Capability::Resume, self.commands.resume.is_some()),
            (Capability::State, self.state.is_some()),
            (Capability::StateLogs, self.state.iter().any(|state| state.logs.is_some())),
            (Capability::Export, self.export.is_some()),
            (Capability::Approval, self.asks_permission()),
            (Capability::Sandbox, self.sandbox.is_some()),
            (Capability::OfflineSandbox, self.sandbox.iter().any(|it| it.network == Some(false))),
            (Capability::Read, tools.read.is_some()),
            (Capability::Write, tools.write.is_some()),
            (Capability::Edit, tools.edit.is_some()),
            (Capability::Subagent, tools.subagent.is_some()),
            (Capability::Mcp, self.mcp.is_some()),
            (Capability::Deny, self.deny.is_some()),
            (Capability::Hook, self.hook.is_some()),
            (Capability::ReadOnly, self.read_only.is_some()),
            (Capability::OwnWorktree, self.own_worktree.is_some()),
            (Capability::Receipts, self.events.is_some() || self.driver == Door::Acp),
            (Capability::Acp, self.acp.is_some()),
            (Capability::AcpAsking, self.acp.iter().any(|acp| acp.asking.is_some())),
            (Capability::Terminal, self.terminal.is_some()),
            (Capability::Cost, self.cost.is_some()),
            (Capability::Wrapper, self.behaviour.runner_process == RunnerProcess::ModelClient),
            (Capability::Ledger, self.ledger.is_some()),
            (Capability::Resources, self.resources.is_some()),
            (Capability::Retained, self.retained.is_some()),
            (Capability::Worktrees, self.worktrees.is_some() || self.workspaces.is_some()),
            (Capability::Workspaces, self.workspaces.is_some()),
            (Capability::WorkspaceRecord, self.workspaces.iter().any(|it| it.record.is_some())),
        ];
        declared.into_iter().filter_map(|(capability, has)| has.then_some(capability)).collect()
    }

    pub fn can(&self, capability: Capability) -> bool {
        self.capabilities().contains(&capability)
    }

    /// Says which of `needs` the manifest does not declare, if any.
    pub fn lacks(&self, needs: &[Capability]) -> Option<String> {
        undeclared(needs, &self.capabilities())
    }
}

/// Says which of `needs` are not among the `declared`, if any.
pub(crate) fn undeclared(needs: &[Capability], declared: &BTreeSet<Capability>) -> Option<String> {
    let missing = needs.iter().filter(|need| !declared.contains(need));
    let missing: Vec<String> = missing.map(|need| format!("`{need}`")).collect();
    (!missing.is_empty()).then(|| format!("the manifest declares no {}", missing.join(" or ")))
}
