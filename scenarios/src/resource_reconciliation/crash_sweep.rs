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
    crate::steps::sweep_verbs(stage, folders, |stage| {
        life_of_an_operation(&mut Estate::open(stage))
    })
}

fn life_of_an_operation(estate: &mut Estate) -> Story {
    let things = estate.one_of_each("swept")?;
    set_status(estate, Status::Running)?;
    for thing in &things {
        let register = Request::Register(estate.registration(OPERATION, thing));
        try_then(estate, &register, |estate| {
            let case = "a repeated `register`";
            estate.expect(Topic::Durable, case, &register, owned(OPERATION, thing)).map(drop)
        })?;
    }
    set_status(estate, Status::Failed)?;
    let pass = estate.reconciliation(OPERATION);
    try_then(estate, &pass, |estate| {
        estate.reconcile(OPERATION, &[(Topic::Reclaimed, Fate::Ends, &things)]).map(drop)
    })?;
    let all_released = inventory(&things, Some(false));
    estate.expect(Topic::Durable, "`show` at the end", &show(OPERATION), all_released).map(drop)
}

fn set_status(estate: &mut Estate, status: Status) -> Story {
    let record =
        Record { operation: OPERATION.to_owned(), status: Some(status), ..Record::default() };
    try_then(estate, &Request::Record(record), |estate| estate.set_status(OPERATION, status))
}

/// The first try may be killed, so nothing is due of it.
fn try_then(
    estate: &mut Estate,
    first: &Request,
    retry: impl FnOnce(&mut Estate) -> Story,
) -> Story {
    estate.stage.program.set_tracing(true);
    estate.ask(first)?;
    estate.stage.program.set_tracing(false);
    retry(estate)
}
