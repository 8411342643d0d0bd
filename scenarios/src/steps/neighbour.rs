//! A second session, in the same project and HOME. The story plays one of the two at a time, while
//! the other waits for the model or is at rest.

use std::mem;

use runcert_harness::driver::Driver;
use runcert_harness::evidence::facts::{Cause, Exit};
use runcert_harness::manifest::Variables;
use runcert_harness::model::Turn;
use runcert_harness::project::token;
use runcert_harness::stage::{Stage, Story};

use super::facts::{SecondSession, SessionSwitched};
use super::session;

/// The session that is not being played.
pub(super) struct Neighbour {
    is_first: bool,
    driver: Box<dyn Driver>,
    variables: Variables,
    held: Option<Turn>,
}

pub(super) fn switch(stage: &mut Stage, neighbour: &mut Option<Neighbour>) {
    let is_new = neighbour.is_none();
    let other = neighbour.get_or_insert_with(|| Neighbour {
        is_first: false,
        driver: stage.another_driver(),
        variables: stage.program.variables(),
        held: None,
    });
    stage.coordinator.record(&SessionSwitched { to_first: other.is_first });
    other.is_first = !other.is_first;
    mem::swap(&mut stage.driver, &mut other.driver);
    stage.program.swap_variables(&mut other.variables);
    stage.model.swap_held(&mut other.held);
    if is_new {
        session::new_agent(stage);
        stage.program.set("run_id", format!("run-{}", token(12)));
    }
}

/// False if the runner takes one session at a time: it refuses the second clearly, or lets it wait.
pub(super) fn prompt_beside(stage: &mut Stage) -> Story<bool> {
    let started = session::start(stage);
    let is_refused = stage.driver.launched().is_some_and(|command| {
        matches!(command.exit(), Some(Exit::Code(1..))) && command.last_words().is_some()
    });
    let at_once = match started {
        Err(halt) if halt.cause == Cause::Deadline => false,
        Err(halt) if halt.cause == Cause::RunnerEnded && is_refused => false,
        other => other.map(|()| true)?,
    };
    stage.coordinator.record(&SecondSession { at_once });
    Ok(at_once)
}
