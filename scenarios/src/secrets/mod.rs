//! Where the key and the project's secrets end up.

pub mod after_kill;
pub mod export;
pub mod ignored_dotenv;
pub mod provider_error;
pub mod shell_profile;
pub mod unignored_dotenv;

use crate::prelude::*;

pub const SUITE: &str = "secrets";

/// The command reports its environment past the runner, and prints none of it.
fn run_a_command_then(player: &mut Player, end: impl IntoIterator<Item = Act>) -> Story {
    player.play_all([
        Prompt,
        Run { probe: Mode::Environment },
        AwaitProbe { sign: Sign::Output },
    ])?;
    player.play_all(end.into_iter().chain([FindConversation]))
}
