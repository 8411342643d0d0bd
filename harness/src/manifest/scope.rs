//! Which variables a template may use, by where it stands in the manifest.

use super::Manifest;

/// Known before any cell exists.
const HOST: &[&str] = &["bin", "runners", "manifest_dir"];

const CELL: &[&str] = &[
    "project",
    "home",
    "tmp",
    "model_url",
    "provider_url",
    "api_key",
    "task",
    "agent_id",
    "run_id",
    "timeout_ms",
    "timeout_s",
];

pub(super) fn variables<'a>(manifest: &'a Manifest, key: &[&str]) -> Vec<&'a str> {
    let kept = || manifest.tools.all().flat_map(|tool| tool.keep.keys().map(String::as_str));
    let own: Vec<&str> = match key {
        ["program" | "path" | "reach", ..] | ["acp", "program"] => return HOST.to_vec(),
        ["tools", "run" | "start", ..] => vec!["command", "argv", "step"],
        ["tools", "finish" | "finish_subagent", ..] => vec!["answer"],
        ["tools", "read", ..] => vec!["file", "step"],
        ["tools", "write", ..] => vec!["file", "content", "step"],
        ["tools", "edit", ..] => vec!["file", "old", "new", "step"],
        ["tools", "stdin", ..] => kept().chain(["input", "step"]).collect(),
        ["tools", ..] => kept().chain(["step"]).collect(),
        ["approval", "approve" | "deny", ..] => vec!["action", "session"],
        ["commands", "run" | "resume" | "follow_up", ..] | ["daemon" | "approval", ..] => {
            vec!["session"]
        }
        ["export", ..] => vec!["session", "session_file", "file"],
        ["mcp", "arguments", ..] => vec!["tool", "input"],
        ["mcp", ..] => vec!["mcp_command", "tool"],
        ["acp", ..] => vec!["program"],
        ["terminal", "resume", ..] => vec!["session"],
        ["deny", ..] => vec!["denied"],
        ["hook", ..] => vec!["hook_command"],
        ["worktrees", ..] => vec!["repository", "path", "branch"],
        ["workspaces", "record", ..] => vec!["store", "id"],
        ["workspaces", ..] => vec!["store", "owner"],
        _ => Vec::new(),
    };
    [HOST, CELL, &own].concat()
}
