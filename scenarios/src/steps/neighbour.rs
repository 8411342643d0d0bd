//! A second session in the same HOME. The story plays one of the two at a time, while the other waits
//! for the model or a command, or is at rest.

use std::mem;
use std::path::PathBuf;

use runcert_harness::cell::is_connected_from;
use runcert_harness::driver::Driver;
use runcert_harness::evidence::facts::{Cause, Exit, Halt};
use runcert_harness::manifest::Variables;
use runcert_harness::model::{Handle, Turn};
use runcert_harness::project::token;
use runcert_harness::stage::{Stage, Story};
use serde::{Deserialize, Serialize};

use super::facts::{SecondSession, SessionSwitched};
use super::session;

runcert_harness::facts! {
    OpenedBeside = "opened-beside",
    NeighbourSeen = "neighbour-seen",
}

/// The second session is one of the same launch, and works in this folder.
#[derive(Serialize, Deserialize)]
pub struct OpenedBeside {
    pub folder: PathBuf,
}

/// A session, some time after the other was opened or interrupted.
#[derive(Serialize, Deserialize)]
pub struct NeighbourSeen {
    /// The command that it waits for. With none, it waits for the model.
    pub step: Option<u32>,
    /// That command runs, or its request is still open.
    pub is_alive: bool,
    /// How the turn ended, if it did.
    pub turn: Option<String>,
}

/// The session that is not being played.
pub(super) struct Neighbour {
    is_first: bool,
    driver: Box<dyn Driver>,
    variables: Variables,
    held: Option<Turn>,
}

pub(super) fn switch(stage: &mut Stage, neighbour: &mut Option<Neighbour>) {
    let is_new = neighbour.is_none();
    turn_to(stage, neighbour.get_or_insert_with(|| Neighbour::new(stage, stage.another_driver())));
    if is_new {
        session::new_agent(stage);
        stage.program.set("run_id", format!("run-{}", token(12)));
    }
}

impl Neighbour {
    fn new(stage: &Stage, driver: Box<dyn Driver>) -> Self {
        Self { is_first: false, driver, variables: stage.program.variables(), held: None }
    }
}

pub(super) fn open_beside(stage: &mut Stage, neighbour: &mut Option<Neighbour>) -> Story {
    let folder = stage.layout.outside().join("second project");
    stage.project.lay_out_annex(&folder, &stage.own.probe)?;
    let unable = || Halt::new(Cause::NotOffered, "only an editor opens two sessions in one launch");
    let driver = stage.driver.beside(&folder).ok_or_else(unable)?;
    stage.coordinator.record(&OpenedBeside { folder });
    let other = Neighbour::new(stage, driver);
    turn_to(stage, neighbour.insert(other));
    Ok(())
}

pub(super) fn look(stage: &mut Stage, command: &Handle) -> Story<bool> {
    stage.coordinator.settle()?;
    let step = command.pending.as_ref().map(|call| call.number);
    let is_alive = match step {
        Some(step) => !stage.watch.probes.alive(step).is_empty(),
        None => is_connected_from(stage.model.held()?.port()),
    };
    let seen = NeighbourSeen { step, is_alive, turn: stage.driver.ended() };
    stage.coordinator.record(&seen);
    if step.is_some() {
        stage.model.attend();
    }
    Ok(seen.is_alive && seen.turn.is_none())
}

fn turn_to(stage: &mut Stage, other: &mut Neighbour) {
    stage.coordinator.record(&SessionSwitched { to_first: other.is_first });
    other.is_first = !other.is_first;
    mem::swap(&mut stage.driver, &mut other.driver);
    stage.program.swap_variables(&mut other.variables);
    stage.model.swap_held(&mut other.held);
}

/// False if the runner takes one session at a time: it refuses the second clearly, or lets it wait.
pub(super) fn prompt_beside(stage: &mut Stage) -> Story<bool> {
    let started = session::start(stage);
    let refusal = stage.driver.refusal();
    let is_refused =
        refusal.is_some_and(|it| matches!(it.exit, Exit::Code(_)) && !it.said.is_empty());
    let at_once = match started {
        Err(halt) if halt.cause == Cause::Deadline => false,
        Err(halt) if halt.cause == Cause::RunnerEnded && is_refused => false,
        other => other.map(|()| true)?,
    };
    stage.coordinator.record(&SecondSession { at_once });
    Ok(at_once)
}
