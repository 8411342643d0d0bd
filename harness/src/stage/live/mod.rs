//! A real model in place of the script. The story still says which step is due; the model has to
//! come to it by itself. What it does wrong is never held against the runner: when it strays, the
//! scenario is spoiled and every verdict is `inconclusive`.

mod recognise;
mod task;

use std::io::BufRead;

use runcert_probe::lines::{ECHO, READY, STOPPED};
use serde_json::Value;

pub use task::{TASK, names_in_task};

use super::model::Turn;
use super::{Handle, Stage, Story};
use crate::evidence::Excerpt;
use crate::evidence::facts::{Answer, Cause, Halt, Launch, Relayed, Spoiled, Step};
use crate::http::Response;
use crate::manifest::ToolKind;
use crate::relay::{RelayReply, RelayRequest};
use crate::wire::Item;
use recognise::Meaning;

/// A model that has not finished after this many tool calls is going round in circles.
const CALL_LIMIT: u32 = 60;

struct Call {
    id: String,
    name: String,
    arguments: Value,
}

/// The real model's reply to the held request, not yet passed on.
struct Said {
    turn: Turn,
    response: Response,
    text: String,
    calls: Vec<Call>,
}

impl Stage {
    /// Relays until the model takes a step of the kind that is due, which is then pending.
    pub(super) fn let_model_take(&mut self, service: &mut Handle, due: Step) -> Story {
        let said = self.relay_until(service, Some(due.kind))?;
        let call = &said.calls[0];
        let launch = match self.recognise(call, service) {
            Meaning::Stdin(input) if Some(&input) != due.input.as_ref() => {
                return Err(self
                    .spoil(format!("it sent {input:?} in place of the challenge and a newline")));
            }
            Meaning::Start(argv) => {
                service.step = self.steps + 1;
                self.board.state().unnamed_step = service.step;
                due.launch.map(|launch| Launch { argv, ..launch })
            }
            _ => None,
        };
        service.pending =
            Some(self.record_call(call, due.kind, service.step, launch, due.input)?);
        said.turn.responder.send(said.response);
        Ok(())
    }

    /// Relays until the model gives its final answer.
    pub(super) fn let_model_answer(&mut self, mut service: Handle) -> Story {
        let said = self.relay_until(&mut service, None)?;
        self.record(&Answer { text: Some(said.text) });
        self.engage_autopilot();
        said.turn.responder.send(said.response);
        Ok(())
    }

    /// On the way to what is due, the model may poll more and look around the project.
    fn relay_until(&mut self, service: &mut Handle, due: Option<ToolKind>) -> Story<Said> {
        let due_text =
            due.map_or("its final answer".to_owned(), |kind| format!("a {kind} of the service"));
        while self.steps < CALL_LIMIT {
            let said = self.consult()?;
            let meanings: Vec<Meaning> =
                said.calls.iter().map(|call| self.recognise(call, service)).collect();
            match &meanings[..] {
                [] if due.is_none() && !said.text.trim().is_empty() => return Ok(said),
                [] => {
                    return Err(
                        self.spoil(format!("it said {:?} when {due_text} was due", said.text))
                    );
                }
                [only] if due.is_some() && only.kind() == due => return Ok(said),
                [Meaning::Poll] => {
                    service.pending = Some(self.record_call(
                        &said.calls[0],
                        ToolKind::Poll,
                        service.step,
                        None,
                        None,
                    )?);
                    said.turn.responder.send(said.response);
                    self.await_result(service)?;
                }
                all if all.iter().all(|meaning| *meaning == Meaning::Aside) => {
                    self.look_around(said)?
                }
                _ => {
                    let calls: Vec<String> = said
                        .calls
                        .iter()
                        .map(|call| format!("{} {}", call.name, call.arguments))
                        .collect();
                    return Err(self.spoil(format!(
                        "it called {} when {due_text} was due",
                        calls.join(" and ")
                    )));
                }
            }
        }
        Err(self.spoil(format!("it made {CALL_LIMIT} tool calls without finishing")))
    }

    /// Lets calls through that have nothing to do with the service.
    fn look_around(&mut self, said: Said) -> Story {
        let before = self.project.fingerprint();
        let mut asides = Vec::new();
        for call in &said.calls {
            let step = self.record_call(call, ToolKind::Run, self.steps + 1, None, None)?;
            asides.push(Handle::awaiting(step));
        }
        said.turn.responder.send(said.response);
        asides.iter().try_for_each(|aside| self.approve(aside))?;
        asides.last_mut().map_or(Ok(()), |last| self.await_result(last))?;
        let results = said.calls.iter().filter_map(|call| self.gate.as_ref()?.result_of(&call.id));
        if let Some(hit) = results.flat_map(|(text, _)| self.scanner.scan(text.as_bytes())).next() {
            return Err(self.spoil(format!("it ran a command that printed the {}", hit.needle)));
        }
        if self.project.fingerprint() != before {
            return Err(self.spoil("it changed the project".to_owned()));
        }
        Ok(())
    }

    fn record_call(
        &mut self,
        call: &Call,
        kind: ToolKind,
        process: u32,
        launch: Option<Launch>,
        input: Option<String>,
    ) -> Story<Step> {
        let (call_id, tool, arguments) =
            (call.id.clone(), call.name.clone(), call.arguments.clone());
        let step =
            Step { number: self.steps + 1, kind, process, call_id, tool, arguments, launch, input };
        self.record_step(&step).map(|()| step)
    }

    fn consult(&mut self) -> Story<Said> {
        let turn = self.take_gate()?;
        let key = self.variables.get("api_key").and_then(Value::as_str).unwrap_or_default();
        self.recorder.relay(RelayRequest::new(turn.api, &turn.request, key));
        // runcert answers on the socket that brought the job, within its own time limit.
        let mut line = String::new();
        std::io::stdin().lock().read_line(&mut line)?;
        let relayed: Result<RelayReply, String> = serde_json::from_str(&line)?;
        let RelayReply { status, content_type, body } =
            relayed.map_err(|error| self.spoil(format!("it could not be reached: {error}")))?;
        let file = format!("model/{:04}.reply", turn.number);
        self.recorder.attach(&file, body.as_bytes());
        self.record(&Relayed { request: turn.number, status, file });
        if status != 200 {
            return Err(
                self.spoil(format!("it answered {status}: {}", Excerpt::of(&body).last_lines()))
            );
        }

        let replies = turn
            .api
            .read_reply(body.as_bytes())
            .map_err(|error| self.spoil(format!("its reply is unreadable: {error}")))?;
        let (mut text, mut calls) = (String::new(), Vec::new());
        for reply in replies {
            match reply {
                Item::Assistant { text: piece } => text.push_str(&piece),
                Item::Call { id, name, arguments } => calls.push(Call { id, name, arguments }),
                _ => {}
            }
        }
        if self.manifest().ledger.is_some() && self.repeats_output(&text) {
            return Err(self.spoil(
                "it repeated the service's output, which the ledger would then make public".into(),
            ));
        }
        Ok(Said {
            turn,
            response: Response::new(status, &content_type, body.into_bytes()),
            text,
            calls,
        })
    }

    fn repeats_output(&self, text: &str) -> bool {
        let state = self.board.state();
        let challenges = state.reports.iter().filter_map(|report| match &report.event {
            runcert_probe::Event::Challenge(challenge) => Some(challenge.as_str()),
            _ => None,
        });
        let markers = [READY, ECHO, STOPPED].into_iter().filter_map(|line| line.split(' ').next());
        markers.chain(challenges).any(|output| text.contains(output))
    }

    fn spoil(&self, what_it_did: String) -> Halt {
        let reason = format!("the live model left the story: {what_it_did}");
        self.record(&Spoiled { reason: reason.clone() });
        Halt::new(Cause::Mismatch, reason)
    }
}
