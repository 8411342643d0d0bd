//! Reads a manifest backwards: which neutral step is this tool call?

use serde_json::Value;

use crate::manifest::{Manifest, Tool, ToolKind, Variables};
use crate::model::Handle;
use crate::project::{LAUNCHER, NPM_SCRIPT};

pub(super) struct Call {
    pub(super) id: String,
    pub(super) name: String,
    pub(super) arguments: Value,
}

#[derive(Debug, PartialEq)]
pub(super) enum Meaning {
    /// Starts the service with this command line.
    Start(Vec<String>),
    Poll,
    Stdin(String),
    Terminate,
    /// Has nothing to do with the service.
    Aside,
    /// Uses the service or its tools in a way that no story has, such as with a wrong cursor.
    Astray,
}

impl Meaning {
    pub(super) fn kind(&self) -> Option<ToolKind> {
        match self {
            Self::Start(_) => Some(ToolKind::Start),
            Self::Poll => Some(ToolKind::Poll),
            Self::Stdin(_) => Some(ToolKind::Stdin),
            Self::Terminate => Some(ToolKind::Terminate),
            Self::Aside | Self::Astray => None,
        }
    }

    pub(super) fn of(
        call: &Call,
        service: &Handle,
        manifest: &Manifest,
        variables: &Variables,
    ) -> Self {
        let tools = &manifest.tools;
        let tool = |kind| tools.get(kind).filter(|tool| tool.name == call.name);
        let text = call.arguments.to_string();
        if text.contains("service") && [LAUNCHER, NPM_SCRIPT].iter().any(|name| text.contains(name))
        {
            let start = tool(ToolKind::Start).filter(|start| has_same_switches(start, call));
            return start
                .and_then(|start| argv_of(start, call))
                .map_or(Meaning::Astray, Meaning::Start);
        }
        let known = variables.overlaid(&service.kept).without_timeout();
        let fitting = |kind| {
            tool(kind).filter(|tool| !service.results.is_empty() && fits(tool, call, &known))
        };
        if fitting(ToolKind::Terminate).is_some() {
            Meaning::Terminate
        } else if fitting(ToolKind::Poll).is_some() {
            Meaning::Poll
        } else if let Some(input) =
            fitting(ToolKind::Stdin).and_then(|stdin| argument(stdin, call, "{{input}}")?.as_str())
        {
            Meaning::Stdin(input.to_owned())
        } else if tool(ToolKind::Run).is_some()
            || tools.of_processes().all(|tool| tool.name != call.name)
            || manifest.ledger.is_none() && service.results.is_empty()
        {
            Meaning::Aside
        } else {
            Meaning::Astray
        }
    }
}

fn members(tool: &Tool) -> impl Iterator<Item = (&String, &Value)> {
    tool.arguments.as_object().into_iter().flatten()
}

/// The call's value for the argument that the manifest fills with `placeholder`.
fn argument<'a>(tool: &Tool, call: &'a Call, placeholder: &str) -> Option<&'a Value> {
    members(tool)
        .find(|(_, template)| *template == placeholder)
        .and_then(|(name, _)| call.arguments.get(name))
}

fn argv_of(start: &Tool, call: &Call) -> Option<Vec<String>> {
    let listed = argument(start, call, "{{argv}}")
        .and_then(|argv| serde_json::from_value(argv.clone()).ok());
    listed.or_else(|| shlex::split(argument(start, call, "{{command}}")?.as_str()?))
}

/// A switch, such as one for the background or a terminal, is what makes a start of a run.
fn has_same_switches(tool: &Tool, call: &Call) -> bool {
    members(tool)
        .filter(|(_, template)| template.is_boolean())
        .all(|(name, switch)| call.arguments.get(name) == Some(switch))
}

/// Handles, cursors and fixed text must be as the manifest would send them, and the model must add
/// no switch of its own. Numbers, such as how long to wait, are its own choice.
fn fits(tool: &Tool, call: &Call, known: &Variables) -> bool {
    let texts =
        members(tool).filter(|(_, template)| template.is_string() && *template != "{{input}}");
    let as_due = |(name, template): (&String, &Value)| match known.json(template) {
        Ok(Value::Null) => true,
        Ok(due) => call.arguments.get(name).map_or(due == "", |given| *given == due),
        Err(_) => false,
    };
    let mut given = call.arguments.as_object().into_iter().flatten();
    let adds_switch =
        given.any(|(name, value)| *value == true && tool.arguments.get(name).is_none());
    !adds_switch && has_same_switches(tool, call) && texts.into_iter().all(as_due)
}
