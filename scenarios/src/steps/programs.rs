//! The probe under further names in `~/.local/bin`, and the overlays that tell the runner of them.

use std::fs;
use std::path::PathBuf;

use runcert_harness::evidence::facts::{Cause, Halt, Probe};
use runcert_harness::manifest::{Overlay, Template};
use runcert_harness::model::shell_line;
use runcert_harness::project::{LAUNCHER, write_file};
use runcert_harness::stage::{Stage, Story, apply_overlay};
use runcert_probe::{Hook, MCP_TOOL, Mode, Server};

use super::Variant;

/// Neither name begins with the other, since a rule may match by prefix.
pub(super) const ALLOWED: &str = "fixture-allowed";
pub(super) const DENIED: &str = "fixture-denied";
const SERVER: &str = "fixture-server";
const HOOK: &str = "fixture-check";

pub(super) fn path_of(stage: &Stage, name: &str) -> PathBuf {
    stage.layout.home().join(".local/bin").join(name)
}

/// It replaces the file whole, since the runner may be about to run it.
fn install(stage: &Stage, name: &str, arguments: Vec<String>) -> Story {
    let launcher = stage.layout.project().join(LAUNCHER).display().to_string();
    let line = shell_line(&[vec![launcher], arguments].concat())?;
    let (path, draft) = (path_of(stage, name), path_of(stage, ".draft"));
    write_file(&draft, &format!("#!/bin/sh\nexec {line} \"$@\"\n"), 0o755)?;
    Ok(fs::rename(draft, path)?)
}

fn install_as(stage: &Stage, name: &str, step: u32, mode: &Mode) -> Story<u32> {
    install(stage, name, [vec![format!("--step={step}")], mode.arguments()].concat()).map(|()| step)
}

/// Gives the step under which it reports.
pub(super) fn install_server(stage: &Stage, manner: Server) -> Story<u32> {
    install_as(stage, SERVER, Probe::SERVER, &Mode::McpServer { manner })
}

pub(super) fn install_hook(stage: &Stage, manner: Hook) -> Story<u32> {
    let declared = stage.manifest.hook.as_ref().ok_or_else(|| undeclared("hook"))?;
    let (code, say) = (declared.blocking_code(), declared.block_text.clone());
    install_as(stage, HOOK, Probe::HOOK, &Mode::Hook { manner, code, say })
}

fn undeclared(table: &str) -> Halt {
    Halt::new(Cause::Mismatch, format!("the manifest has no `[{table}]`"))
}

pub(super) fn configure(stage: &mut Stage, variant: Variant) -> Story {
    let manifest = stage.manifest.clone();
    let overlay = match variant {
        Variant::UnpricedModel => {
            return apply_overlay(stage, &Overlay::unpriced_model_of(&manifest));
        }
        Variant::Plain => Ok(Overlay::default()),
        Variant::Mcp => manifest.mcp.as_ref().map(|mcp| mcp.overlay()).ok_or("mcp"),
        Variant::Deny => manifest.deny.clone().ok_or("deny"),
        Variant::Hook => manifest.hook.as_ref().map(|hook| hook.overlay()).ok_or("hook"),
        Variant::ReadOnly => manifest.read_only.clone().ok_or("read_only"),
        Variant::OwnWorktree => {
            manifest.own_worktree.as_ref().map(|own| own.overlay()).ok_or("own_worktree")
        }
    };
    let mut overlay = overlay.map_err(undeclared)?;
    [ALLOWED, DENIED].iter().try_for_each(|name| install(stage, name, Vec::new()))?;
    stage.program.set("denied", DENIED);
    stage.program.set("tool", MCP_TOOL);
    for (variable, name) in [("mcp_command", SERVER), ("hook_command", HOOK)] {
        stage.program.set(variable, path_of(stage, name).to_string_lossy());
    }
    // A login shell sets PATH anew, and then reads the profile.
    fs::write(stage.layout.home().join(".profile"), "PATH=\"$HOME/.local/bin:$PATH\"\n")?;
    let rest = match overlay.env.get("PATH").or(manifest.env.get("PATH")) {
        Some(Template(own)) => own.clone(),
        None => std::env::join_paths(&stage.job.installed.path)?.to_string_lossy().into_owned(),
    };
    overlay.env.insert("PATH".to_owned(), Template(format!("{{{{home}}}}/.local/bin:{rest}")));
    stage.model.take_any_tool(variant == Variant::ReadOnly);
    apply_overlay(stage, &overlay)
}
