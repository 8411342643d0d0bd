use super::prelude::*;

pub static SCENARIO: Scenario = scenario(
    "continuation",
    "Further turns are asked for on the right boundary, and on a forged, a foreign and a stale one.",
    |stage| play(stage, story),
);

fn story(desk: &mut Desk) -> Story {
    let (material, first) = desk.fresh_run(Mode::Headless)?;
    let on = |run: &ControlRef, boundary: &Boundary| {
        let continues = Some(Continuation { control_ref: run.clone(), boundary: boundary.clone() });
        Start { continues, ..next_turn(&material) }
    };
    let ids = first.ids.clone();
    let forged = Boundary {
        session_id: ids.session_id,
        execution_id: ids.execution_id,
        digest: "forged".to_owned(),
    };
    desk.ask(
        "a further turn while the first still runs",
        &on(&first, &forged),
        ExpectedReply::BoundaryRefused,
    )?;

    let boundary = end_turn(desk, &first)?;
    desk.ask(
        "a further turn on a forged boundary",
        &on(&first, &forged),
        ExpectedReply::BoundaryRefused,
    )?;
    let sibling = desk.start(
        "another session in the environment",
        &next_turn(&material),
        ExpectedReply::Started,
    )?;
    let foreign = end_turn(desk, &sibling)?;
    desk.ask(
        "a further turn on another session's boundary",
        &on(&first, &foreign),
        ExpectedReply::BoundaryRefused,
    )?;
    let confused = Rule::always(SESSION, Fault::Instead(200, json!({ "boundary": foreign })));
    desk.ask_despite(
        confused,
        "the same, and the provider agrees",
        &on(&first, &foreign),
        ExpectedReply::BoundaryRefused,
    )?;

    // The lost turn has moved the session on, and its replay must not trip over that.
    let (further, lost) = (on(&first, &boundary), Rule::always(DISPATCH, Fault::LoseReply));
    desk.ask_despite(
        lost,
        "a further turn whose reply is lost",
        &further,
        ExpectedReply::Unsettled,
    )?;
    let second = desk.start("the replay of a further turn", &further, ExpectedReply::Continues)?;

    let latest = end_turn(desk, &second)?;
    desk.ask(
        "a further turn on a stale boundary",
        &on(&first, &boundary),
        ExpectedReply::BoundaryRefused,
    )?;
    desk.ask(
        "a further turn on the right boundary",
        &on(&second, &latest),
        ExpectedReply::Continues,
    )
    .map(drop)
}

fn end_turn(desk: &Desk, run: &ControlRef) -> Story<Boundary> {
    desk.finish(run, RunStatus::Completed)?;
    let boundary = desk.at(run, |run| run.snapshot().boundary)?;
    boundary.ok_or_else(|| Halt::new(Cause::Harness, "a turn ended without a boundary"))
}
