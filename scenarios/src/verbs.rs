//! What the three suites of verbs share.

use std::path::{Component, PathBuf};
use std::time::Instant;

use runcert_harness::coordinator::LOOK_AGAIN;
use runcert_harness::driver::VerbInFlight;
use runcert_harness::evidence::facts::{Cause, Halt};
use runcert_harness::manifest::Template;
use runcert_harness::provider::{Hold, Route};
use runcert_harness::stage::{Stage, Story};

/// Waits for a verb's call of `route` to be held.
pub fn await_held(stage: &Stage, hold: &Hold, verb: &VerbInFlight, Route(route): Route) -> Story {
    let command = &verb.command;
    let deadline = Instant::now() + stage.coordinator.step_limit();
    while !hold.reached_within(LOOK_AGAIN) {
        let (cause, how) = match command.exit() {
            Some(exit) => (Cause::RunnerEnded, exit.to_string()),
            None if Instant::now() >= deadline => (Cause::Deadline, "ran out of time".into()),
            None => continue,
        };
        let message = format!("`{}` {how} before it called {route}", command.purpose);
        return Err(Halt::new(cause, command.with_last_words(&message)));
    }
    Ok(())
}

/// A place that the manifest names for the runner's own files, which a story may rearrange.
pub fn place(stage: &Stage, template: &Template) -> Story<PathBuf> {
    let named = stage.program.variables().text(template).map_err(Halt::unusable("path"))?;
    let path = stage.layout.resolve(&named);
    let roots = [stage.layout.project(), stage.layout.home()];
    let below = roots.iter().find_map(|root| path.strip_prefix(root).ok());
    let is_name = |part| matches!(part, Component::Normal(_));
    if below.is_some_and(|rest| rest.file_name().is_some() && rest.components().all(is_name)) {
        return Ok(path);
    }
    let problem = format!("the manifest's path `{named}` is not below the project or HOME");
    Err(Halt::new(Cause::Mismatch, problem))
}
