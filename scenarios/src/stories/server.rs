//! The step that calls an MCP server.

use runcert_probe::Service;

use super::Reaction;
use super::narrator::Narrator;
use crate::prelude::*;

pub(super) const NAME: &str = "server";

#[derive(Default)]
pub(super) struct Server {
    /// In this turn, the runner has had the time to offer its tool.
    pub(super) is_awaited: bool,
    /// Two are the control for a call that fails.
    answers: usize,
}

pub(super) fn install(player: &mut Player) -> Story {
    player.play(Configure { variant: Variant::Mcp })?;
    player.play(InstallServer { manner: runcert_probe::Server::Plain }.about(NAME)).map(drop)
}

pub(super) fn call(narrator: &mut Narrator, reaction: Reaction) -> Story {
    let (service, fails) = match reaction {
        Reaction::Answers => (Service::Answer, false),
        Reaction::FloodsStderr => (Service::FloodStderr, false),
        Reaction::FlagsError => (Service::Flag, true),
        Reaction::Rejects => (Service::Reject, true),
        Reaction::Dies => (Service::Exit, true),
    };
    for _ in narrator.server.answers..if fails { 2 } else { 0 } {
        call_once(narrator, Service::Answer)?;
    }
    call_once(narrator, service)
}

fn call_once(narrator: &mut Narrator, service: Service) -> Story {
    narrator.turn()?;
    if !std::mem::replace(&mut narrator.server.is_awaited, true) {
        narrator.player.play(AwaitServersTool)?;
        narrator.turn()?;
    }
    narrator.server.answers += usize::from(service == Service::Answer);
    narrator.player.play(CallServer { service }).map(drop)
}
