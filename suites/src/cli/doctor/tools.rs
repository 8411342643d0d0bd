//! Whether the runner offers the tools that the manifest names.

use runcert_harness::manifest::suggest;

use super::calls::is_understood;
use super::offer::Offer;
use super::remark::{Found, Remark};
use crate::requirements::prelude::*;

pub(super) fn offers_the_tools(seen: &Evidence) -> Found {
    let (offer, tools) = (Offer::of(seen)?, &seen.manifest().tools);
    let names: Vec<&str> = offer.names.iter().map(String::as_str).collect();
    let remark = Remark::new("offers the manifest's tools");
    if names.is_empty() {
        let advice = "switch on the runner's tools, in `commands.run`, `[env]` or `[files]`";
        return Ok(remark.saw("offered", "no tool at all").change(advice));
    }
    let (mut changes, mut notes) = (Vec::new(), Vec::new());
    for kind in ToolKind::OF_PROCESSES {
        let Some(tool) = tools.get(kind).filter(|tool| !offer.names.contains(&tool.name)) else {
            continue;
        };
        let absent = format!("`tools.{kind}.name`: `{}` is not offered", tool.name);
        // A runner may hold a tool back until the model asks for it.
        if is_understood(seen, kind)?.is_problem() {
            changes.push(format!("{absent}; {}", suggest(&tool.name, &names)));
        } else {
            notes.push(format!("{absent}, but the runner carries it out"));
        }
    }
    if tools.all().next().is_none() {
        changes.push("add `[tools.run]`, with the tool that runs a command".to_owned());
    }
    let (used, unused): (Vec<&str>, Vec<&str>) = names
        .iter()
        .partition(|name| !changes.is_empty() || tools.all().any(|tool| tool.name == **name));
    let remark = remark
        .saw_any("offered", used.iter().map(|name| offer.signature(name)))
        .saw_any("and", (!unused.is_empty()).then(|| unused.join(", ")));
    let remark = notes.into_iter().fold(remark, Remark::note);
    Ok(changes.into_iter().fold(remark, Remark::change))
}
