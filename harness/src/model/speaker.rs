//! Who decides what the model says: the script, or a real model.

use super::{Handle, Turn};
use crate::coordinator::Story;
use crate::evidence::facts::ToolCall;
use crate::http::Response;
use crate::manifest::Variables;
use crate::wire::Reply;

/// What the story wants the model to do next.
pub enum Wanted {
    Call(ToolCall),
    /// The same, in a reply whose end never comes.
    UnfinishedCall(ToolCall),
    Answer(String),
}

/// What a reply does.
#[derive(Debug)]
pub enum Move {
    /// The call that was wanted.
    Call(ToolCall),
    /// The answer, with its text if that is not the script's.
    Answer(Option<String>),
    /// On the way to what is wanted: one more poll of the command.
    Poll(ToolCall),
    /// On the way to what is wanted: calls that have nothing to do with the command.
    Asides(Vec<ToolCall>),
}

impl Move {
    pub fn calls(&self) -> &[ToolCall] {
        match self {
            Self::Call(call) | Self::Poll(call) => std::slice::from_ref(call),
            Self::Asides(calls) => calls,
            Self::Answer(_) => &[],
        }
    }
}

/// A reply that has not been sent yet.
pub enum Draft {
    Scripted(Reply),
    Relayed(Response),
}

pub struct Situation<'a> {
    pub turn: &'a Turn,
    pub command: &'a Handle,
    pub variables: &'a Variables,
    /// The number that the reply's first call gets.
    pub next_call: u32,
}

pub trait Speaker {
    fn speak(&self, wanted: &Wanted, situation: &Situation) -> Story<(Move, Draft)>;
}

/// Says just what is wanted.
pub struct Script;

impl Speaker for Script {
    fn speak(&self, wanted: &Wanted, _: &Situation) -> Story<(Move, Draft)> {
        let (made, reply) = match wanted {
            Wanted::Call(call) => (Move::Call(call.clone()), reply_with(call)),
            Wanted::UnfinishedCall(call) => {
                (Move::Call(call.clone()), reply_with(call).stalled_before_its_end())
            }
            Wanted::Answer(text) => (Move::Answer(None), Reply::text(text)),
        };
        Ok((made, Draft::Scripted(reply)))
    }
}

pub fn reply_with(call: &ToolCall) -> Reply {
    Reply::call(&call.call_id, &call.tool, &call.arguments)
}
