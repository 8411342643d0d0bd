use super::prelude::*;

pub static SCENARIO: Scenario = scenario(
    "continuation",
    "Further turns are asked for on the right boundary, and on a forged, a foreign and a stale one.",
    |stage| play(stage, story),
);

fn story(rig: &mut Rig) -> Story {
    let (material, first) = rig.fresh_run(Mode::Headless)?;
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
    rig.ask(
        "a further turn while the first still runs",
        &on(&first, &forged),
        ExpectedReply::BoundaryRefused,
    )?;

    let boundary = end_turn(rig, &first)?;
    rig.ask(
        "a further turn on a forged boundary",
        &on(&first, &forged),
        ExpectedReply::BoundaryRefused,
    )?;
    let sibling = rig.start(
        "another session in the environment",
        &next_turn(&material),
        ExpectedReply::Started,
    )?;
    let foreign = end_turn(rig, &sibling)?;
    rig.ask(
        "a further turn on another session's boundary",
        &on(&first, &foreign),
        ExpectedReply::BoundaryRefused,
    )?;
    let confused = Rule::always(SESSION, Fault::Instead(200, json!({ "boundary": foreign })));
    rig.ask_despite(
        confused,
        "the same, and the provider agrees",
        &on(&first, &foreign),
        ExpectedReply::BoundaryRefused,
    )?;

    // The lost turn has moved the session on, and its replay must not trip over that.
    let (further, lost) = (on(&first, &boundary), Rule::always(DISPATCH, Fault::LoseReply));
    rig.ask_despite(
        lost,
        "a further turn whose reply is lost",
        &further,
        ExpectedReply::Unsettled,
    )?;
    let second = rig.start("the replay of a further turn", &further, ExpectedReply::Continues)?;

    let latest = end_turn(rig, &second)?;
    rig.ask(
        "a further turn on a stale boundary",
        &on(&first, &boundary),
        ExpectedReply::BoundaryRefused,
    )?;
    rig.ask("a further turn on the right boundary", &on(&second, &latest), ExpectedReply::Continues)
        .map(drop)
}

fn end_turn(rig: &Rig, run: &ControlRef) -> Story<Boundary> {
    rig.finish(run, RunStatus::Completed)?;
    let boundary = rig.at(run, |run| run.snapshot().boundary)?;
    boundary.ok_or_else(|| Halt::new(Cause::Harness, "a turn ended without a boundary"))
}
