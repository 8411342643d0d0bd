//! Where the key and the project's secrets end up.

pub mod after_kill;
pub mod ignored_dotenv;
pub mod provider_error;
pub mod unignored_dotenv;

use crate::prelude::*;

pub const SUITE: &str = "secrets";

/// The command reports its environment past the runner, and prints none of it.
fn run_a_command_then(stage: &mut Stage, end: fn(&mut Stage) -> Story) -> Story {
    stage.launch()?;
    let mut command = stage.run(Mode::Environment)?;
    stage.await_output(&mut command)?;
    let output = stage.written(&command)?;
    end(stage)?;
    stage.find_conversation_files(output.trim());
    Ok(())
}
