use super::prelude::*;

pub static SCENARIO: Scenario = scenario(
    "admission",
    "Runs are started under keys and turn ids that are easy to confuse, with given ids, and again after the records are lost.",
    |stage| play(stage, story),
);

fn story(desk: &mut Desk) -> Story {
    let (first, _) = desk.fresh_run(Mode::Headless)?;
    desk.fresh_run(Mode::Interactive)?;
    for (key, turn) in [("ab", "c"), ("a", "bc"), ("ab", "d"), ("a:b", "c"), ("a", "b:c")] {
        let turn = Turn { idempotency_key: key.to_owned(), turn_id: turn.to_owned() };
        desk.ask(
            "a start under a similar key and turn id",
            &Start { turn, ..first.clone() },
            ExpectedReply::Started,
        )?;
    }

    let given = |id: &str| Some(id.to_owned());
    let session = Start { session_id: given("given-session"), ..desk.material(Mode::Headless) };
    desk.ask("a start with a session id", &session, ExpectedReply::Started)?;
    let execution =
        Start { execution_id: given("given-execution"), ..desk.material(Mode::Headless) };
    desk.ask("a start with an execution id", &execution, ExpectedReply::Started)?;

    for (route, member) in
        [(CREATE, "idempotencyKey"), (DISPATCH, "sessionId"), (DISPATCH, "executionId")]
    {
        let label = format!("a start that is answered with another {member}");
        let rule = Rule::always(route, another(member));
        desk.ask_despite(rule, &label, &desk.material(Mode::Headless), ExpectedReply::Distrusts)?;
    }

    // Ids that were only remembered, and do not follow from the key and turn id, now change.
    desk.clear_admissions()?;
    desk.ask("the first start again, with its records lost", &first, ExpectedReply::SameIds)
        .map(drop)
}
