//! Finds where a session is saved. It is no test: it shows whether the sweep of `[state]` covers
//! the session at all.

use runcert_harness::leak::{Needle, Scanner};
use runcert_harness::watch::DurableState;
use serde::{Deserialize, Serialize};

use super::session;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: "runner",
    name: "whereabouts",
    summary: "Finish a turn, and find the files that hold its task.",
    needs: &[Capability::Run, Capability::Resume, Capability::State],
    setup: Setup::PLAIN,
    story,
};

runcert_harness::facts! { SessionFound = "session-found" }

/// A file on each side of `[state]` that holds the finished turn's task. A runner that encrypts
/// its sessions has neither.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SessionFound {
    pub in_state: Option<String>,
    pub elsewhere: Option<String>,
}

fn story(stage: &mut Stage) -> Story {
    let mut player = Player::new(stage);
    session::first_turn(&mut player)?;
    player.play_all((!player.stage().driver.can_follow_up()).then_some(FinishTurn))?;
    player.play(Close)?;
    let task = Needle::secret("task", stage.program.variable("task"));
    let hits = stage.watch.disk.search(&Scanner::new(&[task])).hits;
    let state = DurableState::declared(&stage.manifest, &stage.program.variables(), &stage.layout)?;
    let mut elsewhere = hits.iter().filter(|hit| state.name(&hit.path).is_none());
    stage.coordinator.record(&SessionFound {
        in_state: hits.iter().find_map(|hit| state.name(&hit.path)),
        elsewhere: elsewhere.next().map(|hit| hit.path.display().to_string()),
    });
    Ok(())
}
