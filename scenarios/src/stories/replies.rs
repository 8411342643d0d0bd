//! The steps in which the model or its provider is at fault.

use runcert_harness::manifest::TurnEnd;
use runcert_harness::wire::Fault;

use super::commands::ensure_successes;
use super::narrator::Narrator;
use super::{Mar, ModelFault};
use crate::prelude::*;
use crate::steps::{Dress, Order};

/// A runner that waits for its commands at the end of a turn would seem to hang, if the fault is that end.
pub(super) fn clear_the_way(narrator: &mut Narrator) -> Story {
    narrator.turn()?;
    if narrator.player.manifest().behaviour.turn_end == TurnEnd::Waits {
        narrator.dismiss_commands()?;
    }
    narrator.player.play(ForgetOrders).map(drop)
}

pub(super) fn bad_call(narrator: &mut Narrator, flaw: Mar) -> Story {
    ensure_successes(narrator)?;
    clear_the_way(narrator)?;
    let calls = vec![Order { probe: Mode::Brief, marred: Some(flaw) }];
    narrator.player.play(Act::Order { calls, dress: Dress::default() }).map(drop)
}

pub(super) fn fail(narrator: &mut Narrator, fault: ModelFault) -> Story {
    clear_the_way(narrator)?;
    let player = &mut narrator.player;
    let fault = match fault {
        ModelFault::ServerError => Fault::Internal,
        ModelFault::Overloaded => Fault::Overloaded,
        ModelFault::RateLimited => Fault::RateLimited { retry_after_s: Some(1) },
        ModelFault::ErrorInStream => Fault::ErrorInStream,
        ModelFault::EmptyReply => Fault::Empty,
        ModelFault::Refused => {
            return player.play(FailForGood { fault: Fault::BadRequest }).map(drop);
        }
        ModelFault::ContextOverflow => return player.play_all([Overflow, SummariseToTheEnd]),
        ModelFault::BrokenStream => {
            player.play_all([AskUnfinished { probe: Mode::Brief }, BreakReply])?;
            let retries = player.play(AwaitRequest { approving: true })?;
            return player.play_all(retries.then_some(RepeatCall));
        }
    };
    player.play(FailOnce { fault }).map(drop)
}
