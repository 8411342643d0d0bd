//! The scripted provider: a loopback service that stands for a runner's remote side.
//!
//! This core routes calls, records each with its answer, and goes wrong on request. What a route
//! does is the business of whoever adds it.

mod call;
mod fault;
mod hold;
pub mod resources;
pub mod retained;
#[cfg(test)]
mod tests;

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use serde_json::Value;

pub use call::{Answer, Delivery, ProviderAnswer, ProviderCall, Route};
pub use fault::{Fault, Rule, Side};
pub use hold::Hold;

use crate::evidence::Recorder;
use crate::http::{self, Request, Responder, Response};
use crate::lock::locked;

type Handler = Arc<dyn Fn(&ProviderCall) -> Answer + Send + Sync>;
type Observer = Arc<dyn Fn(&ProviderCall) + Send + Sync>;

/// Serves until the process ends. Clones are the same provider.
#[derive(Clone)]
pub struct Provider {
    address: SocketAddr,
    core: Arc<Core>,
}

struct Core {
    recorder: Recorder,
    script: Mutex<Script>,
}

#[derive(Default)]
struct Script {
    routes: Vec<(Route, Handler)>,
    observers: Vec<Observer>,
    rules: Vec<Rule>,
    calls: u32,
    /// Dropping one would break its connection.
    stalled: Vec<Responder>,
}

impl Provider {
    pub fn start(recorder: Recorder) -> io::Result<Self> {
        let core = Arc::new(Core { recorder, script: Mutex::default() });
        let serving = Arc::clone(&core);
        let address = http::serve(move |request, responder| serving.serve(&request, responder))?;
        Ok(Self { address, core })
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Each call has a thread to itself, so `handler` may block.
    pub fn route(
        &self,
        route: Route,
        handler: impl Fn(&ProviderCall) -> Answer + Send + Sync + 'static,
    ) {
        locked(&self.core.script).routes.push((route, Arc::new(handler)));
    }

    /// Runs `observer` as each call arrives, before it is held, acted on or answered.
    pub fn observe(&self, observer: impl Fn(&ProviderCall) + Send + Sync + 'static) {
        locked(&self.core.script).observers.push(Arc::new(observer));
    }

    /// Of the rules that match a call, the earliest applies.
    pub fn inject(&self, rule: Rule) {
        locked(&self.core.script).rules.push(rule);
    }

    /// Holds the next call of `route`, on one side of its effect.
    pub fn hold(&self, route: Route, side: Side) -> Hold {
        let hold = Hold::default();
        self.inject(Rule::once(route, Fault::Hold(side, hold.clone())));
        hold
    }

    /// Drops every rule, and breaks the connections that were stalled.
    pub fn heal(&self) {
        let mut script = locked(&self.core.script);
        script.rules.clear();
        script.stalled.clear();
    }
}

impl Core {
    fn serve(&self, request: &Request, responder: Responder) {
        let (call, handler, fault) = self.admit(request);
        let note = |acted, delivery, status, body: &Value| {
            let (call, body) = (call.number, body.clone());
            self.recorder.record(&ProviderAnswer { call, acted, delivery, status, body });
        };
        let (acted, mut answer) = match &fault {
            Some(Fault::Instead(status, body)) => (false, Answer::Json(*status, body.clone())),
            Some(Fault::Stall) => {
                note(false, Delivery::Lost, 0, &Value::Null);
                return locked(&self.script).stalled.push(responder);
            }
            Some(fault) if !fault.lets_pass(Side::Before) => {
                return note(false, Delivery::Lost, 0, &Value::Null);
            }
            _ => (true, handler(&call)),
        };
        if let Some(Fault::Lie(edit)) = &fault {
            answer = answer.edited(Arc::clone(edit));
        }
        let delivery = match fault {
            Some(Fault::LoseReply) => Delivery::Lost,
            Some(Fault::Hold(Side::After, _)) => Delivery::Held,
            Some(Fault::Instead(..) | Fault::Lie(_)) => Delivery::Falsified,
            _ => Delivery::True,
        };
        // The answer is recorded first, so it precedes whatever the runner does about it.
        match &answer {
            Answer::Json(status, body) => note(acted, delivery, *status, body),
            Answer::Lines(_) => note(acted, delivery, 200, &Value::Null),
        }
        if fault.as_ref().is_none_or(|fault| fault.lets_pass(Side::After)) {
            deliver(answer, responder, fault.as_ref());
        }
    }

    fn admit(&self, request: &Request) -> (ProviderCall, Handler, Option<Fault>) {
        let mut script = locked(&self.script);
        script.calls += 1;
        let mut call = ProviderCall::new(script.calls, request);
        let routed = script.routes.iter().find(|(route, _)| call.take_route(*route));
        let unknown =
            || Arc::new(|_: &ProviderCall| Answer::error(404, "no_such_route")) as Handler;
        let handler = routed.map_or_else(unknown, |(_, handler)| Arc::clone(handler));
        let fault = script.rules.iter_mut().find_map(|rule| rule.apply(&call));
        self.recorder.record(&call);
        let observers = script.observers.clone();
        drop(script);
        observers.iter().for_each(|observer| observer(&call));
        (call, handler, fault)
    }
}

fn deliver(answer: Answer, responder: Responder, fault: Option<&Fault>) {
    let lines = match answer {
        Answer::Json(status, body) => return responder.send(Response::json(status, &body)),
        Answer::Lines(lines) => lines,
    };
    let mut stream = responder.begin(200, "application/x-ndjson");
    for (sent, line) in lines.enumerate() {
        let line = format!("{line}\n");
        let (head, tail) = line.as_bytes().split_at(line.len() / 2);
        stream.write(head);
        if fault.is_some_and(|fault| !fault.lets_pass(Side::Within(sent))) {
            return;
        }
        stream.write(tail);
    }
    stream.finish();
}
