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
        case(stage, Concern::Crash, "a create and a cleanup", ONE, |site| {
            try_twice(site, Create, ExpectedEffect::Created)?;
            try_twice(site, Cleanup, ExpectedEffect::Closed)
        })
    })
}

/// The first try may be killed, so nothing is due of it.
fn try_twice(site: &mut Site, verb: Verb, due: ExpectedEffect) -> Story {
    let (before, request) = (site.survey()?, site.with_short_lease(verb));
    site.stage.program.set_tracing(true);
    let first = site.call(verb, request)?;
    site.stage.program.set_tracing(false);
    site.conclude(before, first, ExpectedEffect::Nothing)?;
    let request = site.request_for(verb);
    site.retry(verb, request, due)
}
