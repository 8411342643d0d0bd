//! A real model in place of the script. The story still says which step is due; the model has to
//! come to it by itself. What it does wrong is never held against the runner: when it strays, the
//! scenario is spoiled and every verdict is `inconclusive`.

mod recognise;
mod task;

use std::sync::Arc;

use runcert_probe::lines::{ECHO, READY, STOPPED, challenge_in};
use serde_json::Value;

pub use task::{TASK, names_in_task};

use super::speaker::{Draft, Move, Situation, Speaker, Wanted};
use crate::coordinator::Story;
use crate::evidence::facts::{Cause, Halt, Launch, Relayed, Spoiled, ToolCall};
use crate::evidence::{Excerpt, Recorder};
use crate::http::Response;
use crate::manifest::{Manifest, ToolKind};
use crate::relay::{RelayReply, RelayRequest};
use crate::wire::Item;
use recognise::{Call, Meaning};

/// A model that has not finished after this many tool calls is going round in circles.
const CALL_LIMIT: u32 = 60;

pub struct Live {
    pub manifest: Arc<Manifest>,
    pub recorder: Recorder,
}

pub fn left_the_story(recorder: &Recorder, what_it_did: &str) -> Halt {
    spoil(recorder, format!("the live model left the story: {what_it_did}"))
}

fn spoil(recorder: &Recorder, reason: String) -> Halt {
    recorder.record(&Spoiled { reason: reason.clone() });
    Halt::new(Cause::Mismatch, reason)
}

impl Speaker for Live {
    fn speak(&self, wanted: &Wanted, situation: &Situation) -> Story<(Move, Draft)> {
        if situation.next_call > CALL_LIMIT {
            return Err(self.strayed(&format!("it made {CALL_LIMIT} tool calls without finishing")));
        }
        let (items, response) = self.consult(situation)?;
        let made = self.read(items, wanted, situation).map_err(|astray| self.strayed(&astray))?;
        Ok((made, Draft::Relayed(response)))
    }
}

impl Live {
    fn strayed(&self, what_it_did: &str) -> Halt {
        left_the_story(&self.recorder, what_it_did)
    }

    /// No fault of the model's: what needs mending is its server, or the way there.
    fn no_reply(&self, why: &str) -> Halt {
        spoil(&self.recorder, format!("the live model's server gave no reply to go on with: {why}"))
    }

    fn consult(
        &self,
        Situation { turn, variables, .. }: &Situation,
    ) -> Story<(Vec<Item>, Response)> {
        let key = variables.get("api_key").and_then(Value::as_str).unwrap_or_default();
        self.recorder.relay(RelayRequest::new(turn.voice.api, &turn.request, key));
        // runcert answers on the socket that brought the job, within its own time limit.
        let relayed: Result<RelayReply, String> = crate::cell::receive()?;
        let RelayReply { status, content_type, body } =
            relayed.map_err(|error| self.no_reply(&format!("it could not be reached: {error}")))?;
        let file = format!("model/{:04}.reply", turn.number);
        self.recorder.attach(&file, body.as_bytes());
        self.recorder.record(&Relayed { request: turn.number, status, file });
        if status != 200 {
            return Err(self
                .no_reply(&format!("it answered {status}: {}", Excerpt::of(&body).last_lines())));
        }
        let items = turn.voice.api.read_reply(body.as_bytes());
        let items =
            items.map_err(|error| self.no_reply(&format!("its reply is unreadable: {error}")))?;
        Ok((items, Response::new(status, &content_type, body.into_bytes())))
    }

    /// On the way to what is wanted, the model may poll more and look around the project.
    pub(super) fn read(
        &self,
        items: Vec<Item>,
        wanted: &Wanted,
        situation: &Situation,
    ) -> Result<Move, String> {
        let (mut text, mut calls) = (String::new(), Vec::new());
        let finish = self.manifest.tools.finish.as_ref().map(|tool| &tool.name);
        for item in items {
            match item {
                Item::Assistant { text: piece } => text.push_str(&piece),
                Item::Call { name, arguments, .. } if Some(&name) == finish => {
                    text.push_str(&arguments.to_string());
                }
                Item::Call { id, name, arguments } => calls.push(Call { id, name, arguments }),
                _ => {}
            }
        }
        let Situation { command, variables, next_call, .. } = *situation;
        if self.manifest.ledger.is_some() && repeats(&text, &command.output(&self.manifest)) {
            return Err(
                "it repeated the service's output, which the ledger would then make public".into(),
            );
        }
        let due = match wanted {
            Wanted::Call(due) | Wanted::UnfinishedCall(due) => Some(due),
            Wanted::Answer(_) => None,
        };
        let due_text = due
            .map_or("its final answer".to_owned(), |due| format!("a {} of the service", due.kind));
        let meanings: Vec<Meaning> = calls
            .iter()
            .map(|call| Meaning::of(call, command, &self.manifest, variables))
            .collect();
        let first = |kind, process| numbered(&calls[0], next_call, kind, process);
        match (&meanings[..], due) {
            ([], None) if !text.trim().is_empty() => Ok(Move::Answer(Some(text))),
            ([], _) => Err(format!("it said {text:?} when {due_text} was due")),
            ([only], Some(due)) if only.kind() == Some(due.kind) => match only {
                Meaning::Stdin(input) if Some(input) != due.input.as_ref() => {
                    Err(format!("it sent {input:?} in place of the challenge and a newline"))
                }
                Meaning::Start(argv) => {
                    let launch = due.launch.clone().map(|due| Launch { argv: argv.clone(), ..due });
                    Ok(Move::Call(ToolCall { launch, ..first(due.kind, next_call) }))
                }
                _ => Ok(Move::Call(ToolCall {
                    input: due.input.clone(),
                    ..first(due.kind, command.number)
                })),
            },
            ([Meaning::Poll], _) => Ok(Move::Poll(first(ToolKind::Poll, command.number))),
            (all, _) if all.iter().all(|meaning| *meaning == Meaning::Aside) => {
                let asides = (next_call..)
                    .zip(&calls)
                    .map(|(number, call)| numbered(call, number, ToolKind::Run, number));
                Ok(Move::Asides(asides.collect()))
            }
            _ => {
                let calls: Vec<String> =
                    calls.iter().map(|call| format!("{} {}", call.name, call.arguments)).collect();
                Err(format!("it called {} when {due_text} was due", calls.join(" and ")))
            }
        }
    }
}

fn numbered(call: &Call, number: u32, kind: ToolKind, process: u32) -> ToolCall {
    let (call_id, tool, arguments) = (call.id.clone(), call.name.clone(), call.arguments.clone());
    ToolCall { number, kind, process, call_id, tool, arguments, launch: None, input: None }
}

fn repeats(text: &str, output: &str) -> bool {
    let markers = [READY, ECHO, STOPPED].into_iter().filter_map(|line| line.split(' ').next());
    markers.chain(challenge_in(output)).any(|part| text.contains(part))
}
