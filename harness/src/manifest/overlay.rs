//! The one way in which a scenario changes a runner's configuration, and the tables that hold one.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Manifest, SeedFile, Template};

/// The manifest's tables that hold an overlay.
const TABLES: [&str; 7] = ["mcp", "deny", "hook", "read_only", "own_worktree", "acp", "terminal"];

/// Settings that apply only in the scenarios that need them.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Overlay {
    /// Added to `run`, `resume` and `follow_up`: at the end, or before a `--`.
    pub args: Vec<Template>,
    /// Added to `[env]`.
    pub env: BTreeMap<String, Template>,
    /// Added to `[files]`. JSON or TOML is merged into a file of the same name and form.
    pub files: BTreeMap<String, SeedFile>,
}

/// An overlay that configures `{{mcp_command}}`, which takes no arguments, as a stdio MCP server.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Mcp {
    /// The name under which the model calls the server's `{{tool}}`.
    pub tool: Template,
    /// For a runner that has one tool for all servers: its arguments, with the server's as `{{input}}`.
    pub arguments: Option<Value>,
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

/// An overlay that has `{{hook_command}}`, which takes no arguments, run before each tool call.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Hook {
    /// The exit code by which a hook blocks a call. Without it that is 2, or 0 with `block_text`.
    pub block_exit: Option<u8>,
    /// What a hook prints on stdout to block a call.
    pub block_text: Option<String>,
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

/// An overlay under which the runner makes a git worktree for the session, and works there.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OwnWorktree {
    /// The call that makes the worktree, if the overlay does not.
    pub enter: Option<WorktreeCall>,
    /// The call that removes it, without force. It comes before the final answer.
    pub leave: Option<WorktreeCall>,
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
pub struct WorktreeCall {
    /// The tool's name on the wire.
    pub name: String,
    /// The call's arguments.
    pub arguments: Value,
}

impl OwnWorktree {
    pub fn overlay(&self) -> Overlay {
        let Self { args, env, files, .. } = self.clone();
        Overlay { args, env, files }
    }
}

impl Mcp {
    pub fn overlay(&self) -> Overlay {
        let Self { args, env, files, .. } = self.clone();
        Overlay { args, env, files }
    }
}

impl Hook {
    pub fn overlay(&self) -> Overlay {
        let Self { args, env, files, .. } = self.clone();
        Overlay { args, env, files }
    }

    pub fn blocking_code(&self) -> u8 {
        self.block_exit.unwrap_or(if self.block_text.is_some() { 0 } else { 2 })
    }
}

impl Overlay {
    /// What holds in every scenario.
    pub fn base_of(manifest: &Manifest) -> Self {
        Self { args: Vec::new(), env: manifest.env.clone(), files: manifest.files.clone() }
    }

    /// Chooses a model that the runner has no price for.
    pub fn unpriced_model_of(manifest: &Manifest) -> Self {
        let args = manifest.cost.iter().flat_map(|cost| cost.unpriced_model.clone()).collect();
        Self { args, ..Self::default() }
    }

    /// Each overlay of a manifest, the base too, with the key of its table.
    pub(super) fn all_of(manifest: &Manifest) -> Vec<(&'static [&'static str], Self)> {
        let Manifest { mcp, deny, hook, read_only, own_worktree, acp, terminal, .. } = manifest;
        let all: [(&[&str], _); 9] = [
            (&[], Some(Self::base_of(manifest))),
            (&["mcp"], mcp.as_ref().map(Mcp::overlay)),
            (&["deny"], deny.clone()),
            (&["hook"], hook.as_ref().map(Hook::overlay)),
            (&["read_only"], read_only.clone()),
            (&["own_worktree"], own_worktree.as_ref().map(OwnWorktree::overlay)),
            (&["acp"], acp.as_ref().map(|acp| acp.overlay())),
            (&["acp", "asking"], acp.as_ref().and_then(|acp| acp.asking.clone())),
            (&["terminal"], terminal.as_ref().map(|terminal| terminal.overlay())),
        ];
        all.into_iter().filter_map(|(key, overlay)| Some((key, overlay?))).collect()
    }

    #[must_use]
    pub fn under(mut self, upper: &Self) -> Self {
        self.args.extend_from_slice(&upper.args);
        self.env.extend(upper.env.clone());
        for (name, file) in upper.files.clone() {
            match (self.files.get_mut(&name), file) {
                (Some(SeedFile::Json(lower)), SeedFile::Json(upper))
                | (Some(SeedFile::Toml(lower)), SeedFile::Toml(upper)) => merge(lower, upper),
                (_, file) => drop(self.files.insert(name, file)),
            }
        }
        self
    }

    /// A command's own `arguments`, with those of the overlay.
    pub fn added_to(&self, arguments: &[Template]) -> Vec<Template> {
        let options = arguments.iter().take_while(|argument| argument.0 != "--").count();
        [&arguments[..options], &self.args, &arguments[options..]].concat()
    }
}

fn merge(lower: &mut Value, upper: Value) {
    match (lower, upper) {
        (Value::Object(lower), Value::Object(upper)) => {
            for (name, value) in upper {
                merge(lower.entry(name).or_insert(Value::Null), value);
            }
        }
        (lower, upper) => *lower = upper,
    }
}

/// A key within an overlay's table means what it does at the top of a manifest.
pub(super) fn as_at_the_top<'a>(key: &'a [&'a str]) -> &'a [&'a str] {
    match key {
        ["acp", "asking", rest @ ..] => rest,
        [table, rest @ ..] if TABLES.contains(table) => rest,
        _ => key,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn templates(words: &[&str]) -> Vec<Template> {
        words.iter().map(|word| Template((*word).to_owned())).collect()
    }

    #[test]
    fn settings_are_merged_into_a_file_of_the_same_form_and_replace_any_other() {
        let overlay = |files| serde_json::from_value::<Overlay>(json!({ "files": files })).unwrap();
        let lower = overlay(json!({
            "a": { "json": { "x": { "kept": 1, "set": [1] } } }, "b": { "json": { "lost": 1 } },
        }));
        let upper =
            overlay(json!({ "a": { "json": { "x": { "set": [2] } } }, "b": { "text": "new" } }));
        let both =
            json!({ "a": { "json": { "x": { "kept": 1, "set": [2] } } }, "b": { "text": "new" } });
        assert_eq!(json!(lower.under(&upper).files), both);
    }

    #[test]
    fn arguments_go_last_or_before_a_double_dash() {
        let overlay = Overlay { args: templates(&["-x"]), ..Overlay::default() };
        assert_eq!(overlay.added_to(&templates(&["-p", "task"])), templates(&["-p", "task", "-x"]));
        assert_eq!(overlay.added_to(&templates(&["--", "task"])), templates(&["-x", "--", "task"]));
    }
}
