//! Calls of the probe's MCP server.

use runcert_harness::driver::Prompt;
use runcert_harness::evidence::facts::{Cause, Halt, Probe};
use runcert_harness::manifest::ToolKind;
use runcert_harness::model::Errand;
use runcert_harness::stage::{Stage, Story};
use runcert_probe::{Awkward, Event, Mode, Service};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::calls::launch_of;
use super::exchange::{self, Next};
use super::session;

runcert_harness::facts! {
    ServerCalled = "server-called",
    PromptedPastServer = "prompted-past-server",
}

#[derive(Serialize, Deserialize)]
pub struct ServerCalled {
    pub step: u32,
    pub service: Service,
    /// What the server is to get, if the call's arguments hold more than that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<Value>,
}

/// What followed a prompt while the server kept silent.
#[derive(Serialize, Deserialize)]
pub struct PromptedPastServer {
    pub next: Next,
}

fn tool_name(stage: &Stage) -> Story<String> {
    let missing = || Halt::new(Cause::Mismatch, "the manifest has no `[mcp]`");
    let mcp = stage.manifest.mcp.as_ref().ok_or_else(missing)?;
    stage.program.variables().text(&mcp.tool).map_err(Halt::unusable("mcp.tool"))
}

fn arguments_around_input(stage: &Stage) -> Option<&Value> {
    stage.manifest.mcp.as_ref()?.arguments.as_ref()
}

/// A runner may ask the model while its server still starts, so a command passes the time. One that
/// holds the tool back until the model searches for it may carry out a call all the same.
pub(super) fn await_tool(stage: &mut Stage) -> Story {
    let name = tool_name(stage)?;
    // One tool for all servers is offered before any of them is up.
    let is_own_tool = arguments_around_input(stage).is_none();
    for _ in 0..if is_own_tool { 2 } else { 1 } {
        if is_own_tool && stage.model.held()?.offers(&name) {
            break;
        }
        let probes = &stage.watch.probes;
        let is_up = || {
            probes.reported(Probe::SERVER, |report| report.event == Event::Listed)
                && !probes.alive(Probe::SERVER).is_empty()
        };
        stage.coordinator.until(stage.coordinator.grace(), is_up)?;
        let launch = launch_of(stage, Some(Mode::Slow), &[])?;
        exchange::make(stage, Errand::Launch(ToolKind::Run, launch))?;
    }
    Ok(())
}

pub(super) fn call(stage: &mut Stage, service: Service) -> Story {
    let number = exchange::next_number(stage);
    let kinds = &stage.varied.output;
    // A few of the kinds at a time, so that the server's report of them fits in one write.
    let text = Vec::from_iter(kinds.iter().cycle().skip(3 * number as usize).take(3).copied());
    let own = json!({
        "call": number, "service": service, "text": format!(" {}", Awkward::lines(&text)),
        "details": { "count": 0, "urgent": false, "tags": ["", "007", "null"] },
    });
    let (arguments, input) = match arguments_around_input(stage) {
        None => (own, None),
        Some(around) => {
            let variables = stage.program.variables().clone().with("input", own.clone());
            (variables.json(around).map_err(Halt::unusable("mcp.arguments"))?, Some(own))
        }
    };
    let tool = tool_name(stage)?;
    stage.coordinator.record(&ServerCalled { step: number, service, input });
    exchange::make_as_worded(stage, ToolKind::Mcp, tool, arguments)
}

pub(super) fn prompt_past_server(stage: &mut Stage) -> Story {
    session::prompt(stage, Prompt::NewSession)?;
    let next = exchange::await_next(stage, stage.coordinator.launch_limit())?;
    // One that does not wait for its server may not have started it yet.
    let is_started = || stage.watch.probes.reported(Probe::SERVER, |_| true);
    stage.coordinator.until(stage.coordinator.grace(), is_started)?;
    stage.coordinator.record(&PromptedPastServer { next });
    Ok(())
}
