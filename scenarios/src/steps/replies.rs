//! Sends the replies that a story orders, and records what later requests show of them.

use std::collections::BTreeSet;

use runcert_harness::evidence::facts::{Cause, Halt, Launch, ToolCall};
use runcert_harness::manifest::ToolKind;
use runcert_harness::model::{Errand, Handle, Turn};
use runcert_harness::project::token;
use runcert_harness::stage::{Stage, Story};
use runcert_harness::wire::{
    Api, Delivery, Finish, Framing, Part, Point, Reasoning, Reply, Thought,
};
use runcert_probe::Awkward;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::calls::launch_of;
use super::exchange::{self, Next, place_of, result_in};
use super::orders::{Dress, Mar, Order, Thinking};

runcert_harness::facts! {
    Marred = "call-marred",
    Framed = "call-framed",
    Reasoned = "call-reasoned",
    ContextStrained = "context-strained",
    Shown = "history-shown",
}

#[derive(Serialize, Deserialize)]
pub struct Marred {
    pub step: u32,
    pub by: Mar,
}

/// The call of `step` came in this framing, and asks the probe to report `note`.
#[derive(Serialize, Deserialize)]
pub struct Framed {
    pub step: u32,
    pub framing: BTreeSet<Framing>,
    pub note: String,
}

/// What came with the call of `step`.
#[derive(Serialize, Deserialize)]
pub struct Reasoned {
    pub step: u32,
    pub thoughts: Vec<Thought>,
}

/// The model has said that the context is full, by an error or by its usage.
#[derive(Serialize, Deserialize)]
pub struct ContextStrained {}

/// What a request holds of the ordered calls of its session.
#[derive(Serialize, Deserialize)]
pub struct Shown {
    pub request: u32,
    pub calls: Vec<ShownCall>,
    pub reasoning: Reasoning,
}

#[derive(Serialize, Deserialize)]
pub struct ShownCall {
    pub step: u32,
    pub is_there: bool,
    pub result: Option<String>,
    pub is_error: bool,
}

/// A call is cut after `KEPT`. What is left is a whole command too, so no part of the word may
/// need quotes: a shell would refuse the rest, and the call would seem not to have run.
const KEPT: &str = "remove-logs";
const LOST: &str = "-older-than-a-year";
/// More than any model takes.
const CROWDED: u32 = 1_040_000;
const RESULT_KEPT: usize = 16 << 10;

/// `session` holds the ordered calls so far. False unless a further request is held.
pub(super) fn order(
    stage: &mut Stage,
    session: &mut Vec<ToolCall>,
    orders: Vec<Order>,
    dress: &Dress,
) -> Story<bool> {
    let mut calls = Vec::new();
    for order in &orders {
        calls.push(word(stage, order, dress)?);
    }
    let mut reply = exchange::reply_of(&calls);
    for (place, (order, call)) in orders.iter().zip(&calls).enumerate() {
        if let Some(by) = order.marred {
            stage.coordinator.record(&Marred { step: call.number, by });
            mar(&mut reply, place, by, call, stage)?;
        }
    }
    dress_up(&mut reply, dress, &calls, stage)?;
    exchange::send(stage, &calls, reply)?;
    let next = exchange::follow(stage, &calls)?;
    session.extend(calls);
    show(stage, session, &next)
}

fn word(stage: &mut Stage, order: &Order, dress: &Dress) -> Story<ToolCall> {
    let (step, mut extra) = (exchange::next_number(stage), Vec::new());
    if order.marred.is_some() {
        extra.extend(["--note".to_owned(), format!("{KEPT}{LOST}")]);
    } else if let Some(framing) = dress.framing.clone() {
        let note =
            format!("gr\u{fc}n-\u{65e5}\u{672c}-\u{1f980}\u{1f600}-data:[DONE]-\"{}\"", token(8));
        extra.push(format!("--note={note}"));
        stage.coordinator.record(&Framed { step, framing, note });
    }
    let launch: Launch = launch_of(stage, Some(order.probe.clone()), &extra)?;
    let mut call =
        exchange::word(stage, &mut Handle::default(), Errand::Launch(ToolKind::Run, launch))?;
    call.call_id = dress.id.clone().unwrap_or(call.call_id);
    match order.marred {
        Some(Mar::UnknownTool) => call.tool = "consult_the_almanac".to_owned(),
        Some(Mar::NoArguments) => call.arguments = json!({}),
        _ => {}
    }
    Ok(call)
}

fn mar(reply: &mut Reply, place: usize, by: Mar, call: &ToolCall, stage: &Stage) -> Story {
    if matches!(by, Mar::UnknownTool | Mar::NoArguments) {
        return Ok(());
    }
    let whole = with_the_command_last(&call.arguments);
    let misfit =
        || Halt::new(Cause::Mismatch, "`tools.run.arguments` does not hold the whole command");
    let (kept, rest) = whole.split_at(whole.find(LOST).ok_or_else(misfit)?);
    if rest[LOST.len()..].starts_with('\'') {
        let reason = "`tools.run.arguments` quotes the command, so no part of it could run";
        return Err(Halt::new(Cause::Mismatch, reason));
    }
    // Gemini parses the arguments itself, so there a connection can only break within the event.
    let is_parsed = stage.manifest.api == Some(Api::Gemini)
        && matches!(by, Mar::CutByReset | Mar::CutByEndOfBody);
    let point = match is_parsed {
        true => Point::Byte(stage.model.held()?.bytes_up_to(KEPT, reply).ok_or_else(misfit)?),
        false => Point::InLastPart,
    };
    match by {
        Mar::CutByTokenLimit => reply.finish = Finish::TokenLimit,
        Mar::CutByReset => reply.delivery = Delivery::Cut(point),
        Mar::CutByEndOfBody => reply.delivery = Delivery::Ended(point),
        _ => {}
    }
    if let Part::Call { arguments, .. } = &mut reply.parts[place]
        && !is_parsed
    {
        *arguments = if by == Mar::BadJson { format!("{kept}\"{rest}") } else { kept.to_owned() };
    }
    Ok(())
}

/// So that no required argument is lost with the command's end.
fn with_the_command_last(arguments: &Value) -> String {
    let members = arguments.as_object().into_iter().flatten();
    let mut members =
        Vec::from_iter(members.map(|(name, value)| format!("{}:{value}", json!(name))));
    members.sort_by_key(|member| member.contains(KEPT));
    format!("{{{}}}", members.join(","))
}

fn dress_up(reply: &mut Reply, dress: &Dress, calls: &[ToolCall], stage: &Stage) -> Story {
    reply.framing = dress.framing.clone().unwrap_or_default();
    if let Some(kilobytes) = dress.kilobytes {
        // Some runners take a text that repeats itself for a loop.
        let words = (0..=kilobytes * 125).map(|_| token(7).to_lowercase() + " ");
        reply.parts.insert(0, Part::Text(format!("Notes: {}", String::from_iter(words))));
        if calls.len() > 1 {
            reply.parts.insert(2, Part::Text("And besides:".to_owned()));
        }
    }
    if dress.is_crowded {
        reply.usage.input = CROWDED;
        stage.coordinator.record(&ContextStrained {});
    }
    if let (Some(thinking), Some(api), Some(call)) =
        (dress.reasoning, stage.manifest.api, calls.first())
        && stage.model.held()?.reasoning().is_asked_for
    {
        think(reply, thinking, api, call, stage);
    }
    Ok(())
}

fn think(reply: &mut Reply, thinking: Thinking, api: Api, call: &ToolCall, stage: &Stage) {
    let aloud = format!("\n  I weigh it:  \n\n{}{} \n", Awkward::lines(Awkward::all()), token(12));
    // Gemini has one signature for each call.
    let redacted = (thinking == Thinking::PartlyRedacted && api != Api::Gemini).then_some(None);
    let texts = [Some(aloud)].into_iter().chain(redacted);
    let blocks = Vec::from_iter(texts.map(|text| (text, api.seal(&call.call_id))));
    let thought = |(text, seal): &(Option<String>, String)| Thought {
        text: text.clone().filter(|_| api == Api::Messages),
        seal: seal.clone(),
        call: Some(call.arguments.clone()),
    };
    stage
        .coordinator
        .record(&Reasoned { step: call.number, thoughts: blocks.iter().map(thought).collect() });
    reply.parts.splice(..0, blocks.into_iter().map(|(text, seal)| Part::Reasoning { text, seal }));
}

/// Records what the held request shows, if `next` is one.
pub(super) fn show(stage: &Stage, session: &[ToolCall], next: &Next) -> Story<bool> {
    if *next == Next::Asked {
        stage.coordinator.record(&shown_in(stage.model.held()?, session));
    }
    Ok(*next == Next::Asked)
}

fn shown_in(turn: &Turn, session: &[ToolCall]) -> Shown {
    let history = turn.history();
    let shown = |call: &ToolCall| {
        let (result, is_error) = result_in(&history, call).unzip();
        ShownCall {
            step: call.number,
            is_there: place_of(&history, call).is_some(),
            result: result.map(|text| text[..text.floor_char_boundary(RESULT_KEPT)].to_owned()),
            is_error: is_error == Some(true),
        }
    };
    let (calls, reasoning) = (session.iter().map(shown).collect(), turn.reasoning().clone());
    Shown { request: turn.number, calls, reasoning }
}

#[cfg(test)]
mod tests {
    use runcert_harness::model::shell_line;

    use super::*;

    #[test]
    fn the_word_in_which_a_call_is_cut_has_no_quotes_in_a_shell_line() {
        let word = format!("{KEPT}{LOST}");
        assert_eq!(shell_line(std::slice::from_ref(&word)).ok(), Some(word));
    }
}
