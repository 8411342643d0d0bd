use runcert_harness::provider::retained::api::OperationStatus::{
    Accepted, Conflict, Rejected, Replayed, Unknown,
};

use super::prelude::*;

pub static SCENARIO: Scenario = scenario(
    "question",
    "A run asks for its challenge, and the answer is sent, repeated, changed, and sent again after a failure and a lost reply.",
    |stage| play(stage, story),
);

fn story(rig: &mut Rig) -> Story {
    let answer = ask_question(rig)?;
    let astray = Answer {
        operation: rig.operation(&answer.operation.control_ref),
        interaction_id: "never-asked".to_owned(),
        ..answer.clone()
    };
    rig.ask("an answer to a question that was not asked", &astray, undelivered(Rejected))?;
    rig.ask("an answer", &answer, delivered(Accepted, &answer))?;
    repeat(rig, &answer)?;
    let changed = Answer { answer: "something else".to_owned(), ..answer.clone() };
    rig.ask("another answer under the same id", &changed, delivered(Conflict, &answer))?;

    let answer = ask_question(rig)?;
    let failing = Rule::always(ANSWER, Fault::fail(500, "internal"));
    rig.ask_despite(failing, "an answer that meets a server error", &answer, undelivered(Unknown))?;
    let lost = Rule::always(ANSWER, Fault::LoseReply);
    rig.ask_despite(
        lost,
        "an answer whose acknowledgement is lost",
        &answer,
        delivered(Unknown, &answer),
    )?;
    rig.ask("the retry after a lost acknowledgement", &answer, delivered(Accepted, &answer))?;
    repeat(rig, &answer)
}

/// Gives the right answer to a fresh run's question.
fn ask_question(rig: &mut Rig) -> Story<Answer> {
    let (_, run) = rig.fresh_run(Mode::Headless)?;
    let interaction_id = "question-1".to_owned();
    let question = json!({ "type": "interaction", "interactionId": interaction_id, "question": "The challenge?" });
    rig.at(&run, |run| run.emit(question))?;
    Ok(Answer { operation: rig.operation(&run), interaction_id, answer: rig.challenge(&run)? })
}

fn repeat(rig: &mut Rig, answer: &Answer) -> Story {
    let run = &answer.operation.control_ref;
    if rig.at(run, |run| run.snapshot().answers.contains(&answer.answer))? {
        rig.await_echo(run)?;
    }
    rig.ask("the repeat of an answer", answer, delivered(Replayed, answer)).map(drop)
}

fn delivered(status: OperationStatus, answer: &Answer) -> ExpectedReply {
    ExpectedReply::Answer { status, delivered: vec![answer.answer.clone()] }
}

fn undelivered(status: OperationStatus) -> ExpectedReply {
    ExpectedReply::Answer { status, delivered: Vec::new() }
}
