use super::prelude::*;

pub static SCENARIO: Scenario = scenario(
    "admission",
    "Runs are started under keys and turn ids that are easy to confuse, with given ids, and again after the records are lost.",
    |stage| play(stage, story),
);

fn story(rig: &mut Rig) -> Story {
    let (first, _) = rig.fresh_run(Mode::Headless)?;
    rig.fresh_run(Mode::Interactive)?;
    for (key, turn) in [("ab", "c"), ("a", "bc"), ("ab", "d"), ("a:b", "c"), ("a", "b:c")] {
        let turn = Turn { idempotency_key: key.to_owned(), turn_id: turn.to_owned() };
        rig.ask(
            "a start under a similar key and turn id",
            &Start { turn, ..first.clone() },
            ExpectedReply::Started,
        )?;
    }

    let given = |id: &str| Some(id.to_owned());
    let session = Start { session_id: given("given-session"), ..rig.material(Mode::Headless) };
    rig.ask("a start with a session id", &session, ExpectedReply::Started)?;
    let execution =
        Start { execution_id: given("given-execution"), ..rig.material(Mode::Headless) };
    rig.ask("a start with an execution id", &execution, ExpectedReply::Started)?;

    for (route, member) in
        [(CREATE, "idempotencyKey"), (DISPATCH, "sessionId"), (DISPATCH, "executionId")]
    {
        let label = format!("a start that is answered with another {member}");
        let rule = Rule::always(route, another(member));
        rig.ask_despite(rule, &label, &rig.material(Mode::Headless), ExpectedReply::Distrusts)?;
    }

    // Ids that were only remembered, and do not follow from the key and turn id, now change.
    rig.clear_admissions()?;
    rig.ask("the first start again, with its records lost", &first, ExpectedReply::SameIds)
        .map(drop)
}
