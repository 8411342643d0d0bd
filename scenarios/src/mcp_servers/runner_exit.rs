use nix::libc;
use runcert_probe::{Server, Service};

use super::server::{self, SERVER};
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "runner-exit",
    summary: "The runner ends by itself and by SIGINT, SIGTERM and SIGKILL, with a server that ends at EOF and one that does not.",
    needs: &[Capability::Run, Capability::Mcp],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    let by = EndedBy::RunnerSignal;
    let endings = [
        (EndedBy::TurnEnd, vec![Answer, Close]),
        (by(libc::SIGINT), vec![Kill { signal: Signal::Sigint }]),
        (by(libc::SIGTERM), vec![Kill { signal: Signal::Sigterm }]),
        (BY_SIGKILL, vec![KILL]),
    ];
    for manner in [Server::Plain, Server::IgnoresEof] {
        server::install(player, manner)?;
        for (by, blow) in endings.clone() {
            player.play_all([
                StartOver,
                AwaitServersTool,
                CallServer { service: Service::Answer },
                EnsureTurn,
            ])?;
            player.play(ExpectEnd { by }.about(SERVER))?;
            player.play_all(blow.into_iter().chain([AwaitRunnersEnd]))?;
            player.play_all([AwaitAftermath, Dismiss].map(|act| act.about(SERVER)))?;
        }
    }
    player.play(Abandon).map(drop)
}
