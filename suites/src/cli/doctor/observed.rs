//! What several of the doctor's steps read from the evidence.

use serde_json::{Value, json};

use crate::requirements::prelude::*;

/// What stopped the story, if anything did.
pub(super) fn halt(seen: &Evidence) -> Result<Option<String>, Unjudged> {
    let (Some(_), Err(Unjudged::Inconclusive(why))) =
        (seen.first::<Halt>()?, seen.story_is_whole())
    else {
        return Ok(None);
    };
    Ok(Some(why))
}

/// The arguments that the program was last launched with for `purpose`.
pub(super) fn arguments_of(seen: &Evidence, purpose: &str) -> Result<Option<Value>, Unjudged> {
    Ok(last_command(seen, purpose)?.map(|command| json!(command.arguments)))
}

pub(super) fn stdout_of(seen: &Evidence, purpose: &str) -> Result<String, Unjudged> {
    output_of(seen, purpose, Stream::Stdout)
}

pub(super) fn output_of(
    seen: &Evidence,
    purpose: &str,
    stream: Stream,
) -> Result<String, Unjudged> {
    let Some(command) = last_command(seen, purpose)? else { return Ok(String::new()) };
    let outputs = seen.matching(|output: &CommandOutput| {
        output.command == command.number && output.stream == stream
    });
    Ok(outputs?.pop().map(|output| output.fact.text.text).unwrap_or_default())
}

fn last_command(seen: &Evidence, purpose: &str) -> Result<Option<At<Command>>, Unjudged> {
    Ok(seen.matching(|command: &Command| command.purpose == purpose)?.pop())
}
