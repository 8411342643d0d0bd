use runcert_harness::stage::Setup;

use super::prelude::*;

const OPERATION: &str = "op-swept";

pub static SCENARIO: Scenario = Scenario {
    setup: Setup::SWEPT,
    ..super::scenario(
        "crash-sweep",
        "SIGKILL a record, a register or a pass just before each of its writes in turn, and repeat it.",
        story,
    )
};

fn story(stage: &mut Stage) -> Story {
    let layout = &stage.layout;
    let folders = vec![layout.project(), layout.home(), layout.tmp.clone()];
    crate::steps::sweep_verbs(stage, folders, |stage| life_of_an_operation(&mut Rig::open(stage)))
}

fn life_of_an_operation(rig: &mut Rig) -> Story {
    let things = rig.one_of_each("swept")?;
    set_status(rig, Status::Running)?;
    for thing in &things {
        let register = Request::Register(rig.registration(OPERATION, thing));
        try_then(rig, &register, |rig| {
            let case = "a repeated `register`";
            rig.expect(Topic::Durable, case, &register, owned(OPERATION, thing)).map(drop)
        })?;
    }
    set_status(rig, Status::Failed)?;
    let pass = rig.reconciliation(OPERATION);
    try_then(rig, &pass, |rig| {
        rig.reconcile(OPERATION, &[(Topic::Reclaimed, Fate::Ends, &things)]).map(drop)
    })?;
    let all_released = inventory(&things, Some(false));
    rig.expect(Topic::Durable, "`show` at the end", &show(OPERATION), all_released).map(drop)
}

fn set_status(rig: &mut Rig, status: Status) -> Story {
    let record =
        Record { operation: OPERATION.to_owned(), status: Some(status), ..Record::default() };
    try_then(rig, &Request::Record(record), |rig| rig.set_status(OPERATION, status))
}

/// The first try may be killed, so nothing is due of it.
fn try_then(rig: &mut Rig, first: &Request, retry: impl FnOnce(&mut Rig) -> Story) -> Story {
    rig.stage.program.set_tracing(true);
    rig.ask(first)?;
    rig.stage.program.set_tracing(false);
    retry(rig)
}
