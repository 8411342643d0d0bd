use runcert_harness::provider::retained::api::OperationStatus::{
    Accepted, Conflict, Rejected, Replayed, Unknown,
};

use super::prelude::*;

pub static SCENARIO: Scenario = scenario(
    "question",
    "A run asks for its challenge, and the answer is sent, repeated, changed, and sent again after a failure and a lost reply.",
    |stage| play(stage, story),
);

fn story(desk: &mut Desk) -> Story {
    let answer = ask_question(desk)?;
    let astray = Answer {
        operation: desk.operation(&answer.operation.control_ref),
        interaction_id: "never-asked".to_owned(),
        ..answer.clone()
    };
    desk.ask("an answer to a question that was not asked", &astray, undelivered(Rejected))?;
    desk.ask("an answer", &answer, delivered(Accepted, &answer))?;
    repeat(desk, &answer)?;
    let changed = Answer { answer: "something else".to_owned(), ..answer.clone() };
    desk.ask("another answer under the same id", &changed, delivered(Conflict, &answer))?;

    let answer = ask_question(desk)?;
    let failing = Rule::always(ANSWER, Fault::fail(500, "internal"));
    desk.ask_despite(
        failing,
        "an answer that meets a server error",
        &answer,
        undelivered(Unknown),
    )?;
    let lost = Rule::always(ANSWER, Fault::LoseReply);
    desk.ask_despite(
        lost,
        "an answer whose acknowledgement is lost",
        &answer,
        delivered(Unknown, &answer),
    )?;
    desk.ask("the retry after a lost acknowledgement", &answer, delivered(Accepted, &answer))?;
    repeat(desk, &answer)
}

/// Gives the right answer to a fresh run's question.
fn ask_question(desk: &mut Desk) -> Story<Answer> {
    let (_, run) = desk.fresh_run(Mode::Headless)?;
    let interaction_id = "question-1".to_owned();
    let question = json!({ "type": "interaction", "interactionId": interaction_id, "question": "The challenge?" });
    desk.at(&run, |run| run.emit(question))?;
    Ok(Answer { operation: desk.operation(&run), interaction_id, answer: desk.challenge(&run)? })
}

fn repeat(desk: &mut Desk, answer: &Answer) -> Story {
    let run = &answer.operation.control_ref;
    if desk.at(run, |run| run.snapshot().answers.contains(&answer.answer))? {
        desk.await_echo(run)?;
    }
    desk.ask("the repeat of an answer", answer, delivered(Replayed, answer)).map(drop)
}

fn delivered(status: OperationStatus, answer: &Answer) -> ExpectedReply {
    ExpectedReply::Answer { status, delivered: vec![answer.answer.clone()] }
}

fn undelivered(status: OperationStatus) -> ExpectedReply {
    ExpectedReply::Answer { status, delivered: Vec::new() }
}
