//! The editor's inbox, fed by hand.

use std::io::{BufRead, BufReader};

use proptest::prelude::*;
use serde_json::{Value, json};

use super::inbox::Inbox;
use super::outbox::{Outbox, Queue};
use super::questions::{Consent, Questions};
use crate::evidence::facts::{AcpReply, CallTold, Replayed, StrayLine};
use crate::testing::{Tape, coordinator, seeded};

fn inbox(consent: Consent) -> (Inbox, Queue, Tape) {
    let ((coordinator, tape), (outbox, queue)) = (coordinator(), Outbox::new());
    let (recorder, events) = (coordinator.recorder.clone(), coordinator.events.clone());
    (Inbox::new(1, consent, outbox, recorder, events), queue, tape)
}

fn line(mut message: Value) -> String {
    message["jsonrpc"] = "2.0".into();
    format!("{message}\n")
}

fn update(update: Value) -> String {
    line(json!({ "method": "session/update", "params": { "sessionId": "s", "update": update } }))
}

fn question(id: &str) -> String {
    let option = |id: &str, kind: &str| json!({ "optionId": id, "name": id, "kind": kind });
    let options = [
        option("always", "allow_always"),
        option("once", "allow_once"),
        option("no", "reject_once"),
    ];
    let parameters =
        json!({ "sessionId": "s", "toolCall": { "toolCallId": id }, "options": options });
    line(json!({ "id": id, "method": "session/request_permission", "params": parameters }))
}

#[test]
fn a_decision_is_for_one_call_and_a_cancel_answers_what_waits() {
    let (mut inbox, queue, _) = inbox(Consent::Awaited);
    let (answers, stdin) = std::io::pipe().unwrap();
    queue.deliver_to(stdin).unwrap();
    inbox.feed(["a", "b", "c"].map(question).concat().as_bytes());
    assert_eq!(inbox.questions.oldest().as_deref(), Some("a"));
    inbox.answer(|all| [all.decide("a", true), all.decide("b", false)].concat());
    inbox.questions.cancelled.insert("s".into());
    inbox.answer(Questions::settle);
    drop(inbox);
    let outcome = |line: std::io::Result<String>| {
        let outcome =
            serde_json::from_str::<Value>(&line.unwrap()).unwrap()["result"]["outcome"].take();
        outcome.get("optionId").unwrap_or(&outcome["outcome"]).clone()
    };
    assert_eq!(
        Vec::from_iter(BufReader::new(answers).lines().map(outcome)),
        ["once", "no", "cancelled"]
    );
}

#[test]
fn a_replay_is_what_came_before_the_answer() {
    let (mut inbox, _queue, tape) = inbox(Consent::Given);
    let chunk = |text| {
        update(
            json!({ "sessionUpdate": "agent_message_chunk", "content": { "type": "text", "text": text } }),
        )
    };
    inbox.answers.insert(0, None);
    inbox.replay = Some((0, String::new()));
    let answer = line(json!({ "id": 0, "result": null }));
    inbox.feed(
        [chunk("in "), chunk("time"), answer.clone(), chunk("late"), answer].concat().as_bytes(),
    );
    assert_eq!(tape.all::<Replayed>()[0].text, "in time");
    assert_eq!(tape.all::<AcpReply>().len(), 1);
}

#[test]
fn an_agent_that_asks_without_reading_or_tells_without_end_passes_a_limit() {
    let (mut asking, _queue, _) = inbox(Consent::Given);
    asking.feed(line(json!({ "id": 1, "method": "fs/read_text_file" })).repeat(1001).as_bytes());
    assert!(asking.excess.unwrap().contains("read no answer"));
    let (mut telling, _queue, _) = inbox(Consent::Given);
    let call = update(json!({ "sessionUpdate": "tool_call", "toolCallId": "a", "title": "" }));
    telling.feed(call.repeat(20_001).as_bytes());
    assert!(telling.excess.unwrap().contains("20000 times"));
    let (mut listing, _queue, _) = inbox(Consent::Given);
    listing.feed(format!("[{}0]\n", "0,".repeat(1_000_001)).as_bytes());
    assert!(listing.excess.unwrap().contains("a million values"));
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn the_same_is_taken_in_wherever_the_stream_is_cut(piece in 1..200_usize, noise in "[a-z{\"é][ -~]{0,20}") {
        let call = json!({ "sessionUpdate": "tool_call", "toolCallId": "é", "title": "a\u{2028}b" });
        let done = json!({ "sessionUpdate": "tool_call_update", "toolCallId": "é", "status": "failed" });
        let stream = format!("{}\r\n{noise}\n{{\"level\":1}}\n{}{{\"cut", update(call), update(done));
        let (mut inbox, _queue, tape) = inbox(Consent::Given);
        stream.as_bytes().chunks(piece).chain([&[][..]]).for_each(|piece| inbox.feed(piece));
        let told = Vec::from_iter(tape.all::<CallTold>().iter().map(|it| (it.is_announcement, it.has_failed)));
        prop_assert_eq!(told, [(true, None), (false, Some(true))]);
        let strays = Vec::from_iter(tape.all::<StrayLine>().into_iter().map(|it| it.text));
        prop_assert_eq!(strays, [noise.trim_end(), "{\"level\":1}"]);
    }
}
