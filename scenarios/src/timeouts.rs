//! The two lawful things that a runner may do about a command's timeout.

use runcert_harness::manifest::Timeout;

use crate::prelude::*;

pub fn backgrounds(player: &Player) -> bool {
    player.manifest().behaviour.timeout == Timeout::Backgrounds
}

/// A command that was moved to the background is meant to live on, so the story ends it first.
pub fn answer_afterwards(player: &mut Player) -> Story {
    player.play_all(backgrounds(player).then_some(Dismiss).into_iter().chain([Answer]))
}
