//! The server as these stories use it.

use runcert_probe::{Server, Service};

use crate::prelude::*;

pub(super) const SERVER: &str = "server";

pub(super) fn install(player: &mut Player, manner: Server) -> Story {
    player.play(Configure { variant: Variant::Mcp })?;
    player.play(InstallServer { manner }.about(SERVER)).map(drop)
}

/// In a new session, if the call before was the end of the run.
pub(super) fn call(player: &mut Player, service: Service) -> Story {
    if !player.has_turn() {
        player.play_all([StartOver, AwaitServersTool])?;
    }
    player.play(CallServer { service }).map(drop)
}

/// Two calls that work, as the controls, and then each of `services`.
pub(super) fn call_each(player: &mut Player, services: &[Service]) -> Story {
    install(player, Server::Plain)?;
    [Service::Answer; 2].iter().chain(services).try_for_each(|service| call(player, *service))?;
    player.play(WrapUp).map(drop)
}
