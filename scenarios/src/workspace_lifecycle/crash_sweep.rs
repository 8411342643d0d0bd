use super::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "crash-sweep",
    summary: "SIGKILL a create or a cleanup just before each of its writes in turn, and try again.",
    needs: &[Capability::Workspaces],
    setup: Setup::SWEPT,
    story,
};

fn story(stage: &mut Stage) -> Story {
    let folders = vec![stage.layout.root.join("cases")];
    crate::steps::sweep_verbs(stage, folders, |stage| {
        stage.program.set_tracing(false);
        case(stage, Concern::Crash, "a create and a cleanup", ONE, |rig| {
            try_twice(rig, Create, ExpectedEffect::Created)?;
            try_twice(rig, Cleanup, ExpectedEffect::Closed)
        })
    })
}

/// The first try may be killed, so nothing is due of it.
fn try_twice(rig: &mut Rig, verb: Verb, due: ExpectedEffect) -> Story {
    let (before, request) = (rig.survey()?, rig.with_short_lease(verb));
    rig.stage.program.set_tracing(true);
    let first = rig.call(verb, request)?;
    rig.stage.program.set_tracing(false);
    rig.conclude(before, first, ExpectedEffect::Nothing)?;
    let request = rig.request_for(verb);
    rig.retry(verb, request, due)
}
