//! The model against a plain HTTP client, with no runner and no watch.

use std::thread::{self, JoinHandle};

use serde_json::{Value, json};

use super::*;
use crate::evidence::facts::{Launch, ModelRequest, RequestKind};
use crate::manifest::ToolKind;
use crate::testing::{coordinator, manifest};
use crate::wire::Item;

const TOOLS: &str = r#"api = "chat-completions"
tools.run = { name = "shell", arguments = { line = "{{command}}" } }
tools.start = { name = "start", arguments = { line = "{{command}}" }, keep.id = { regex = 'id (\d+)' } }
tools.poll = { name = "poll", arguments = { id = "{{id}}" } }"#;

/// Gives the message of the reply.
fn ask(model: &Model, tool: &str) -> JoinHandle<Value> {
    let url = format!("{}/v1/chat/completions", model.url);
    let body = json!({"model": "m", "messages": [{"role": "user", "content": "go"}], "tools": [{"function": {"name": tool}}]});
    thread::spawn(move || {
        let client = ureq::Agent::config_builder().proxy(None).build().new_agent();
        let reply = client.post(url).send(body.to_string()).unwrap().body_mut().read_to_string();
        serde_json::from_str::<Value>(&reply.unwrap()).unwrap()["choices"][0]["message"].take()
    })
}

fn start(line: &str) -> Errand {
    Errand::Launch(ToolKind::Start, Launch { argv: vec![line.to_owned()], probe: None })
}

#[test]
fn a_turn_is_held_until_the_script_speaks_and_a_side_request_is_not() {
    let ((coordinator, tape), manifest) = (coordinator(), manifest(TOOLS));
    let mut model =
        Model::serve(&manifest, Box::new(Script), Scanner::new(&[]), &coordinator).unwrap();
    assert_eq!(ask(&model, "other").join().unwrap()["content"], "Done.");
    assert!(!model.is_asked() && model.clue().unwrap().contains("[other]"));

    let asking = ask(&model, "shell");
    assert!(coordinator.until(coordinator.step_limit(), || model.hold_next().is_some()).unwrap());
    assert_eq!(model.held().unwrap().history(), [Item::User { text: "go".into() }]);
    let (mut handle, none) = (Handle::default(), Variables::default());
    let call = handle.word(start("a b"), model.calls() + 1, &manifest, &none).unwrap();
    let (_, draft) = model.draft(&Wanted::Call(call), &handle, &none).unwrap();
    assert!(!asking.is_finished());
    model.send(draft).unwrap();
    assert_eq!(
        asking.join().unwrap()["tool_calls"][0]["function"]["arguments"],
        r#"{"line":"'a b'"}"#
    );
    assert_eq!((model.calls(), model.held().is_err()), (1, true));

    model.leave_unattended();
    assert_eq!(ask(&model, "shell").join().unwrap()["content"], "Done.");
    let kinds: Vec<_> =
        tape.all::<ModelRequest>().into_iter().map(|request| request.kind).collect();
    assert_eq!(kinds, [RequestKind::Side, RequestKind::Main, RequestKind::Main]);
}

#[test]
fn a_handle_keeps_what_the_next_call_needs_or_says_what_it_missed() {
    let (manifest, none) = (manifest(TOOLS), Variables::default());
    let poll_after = |result| {
        let mut handle = Handle::default();
        handle.word(start("x"), 3, &manifest, &none).unwrap();
        handle.take_result(ToolKind::Start, result, &manifest);
        handle.word(Errand::Poll, 4, &manifest, &none)
    };
    let poll = poll_after("started as id 17").unwrap();
    assert_eq!((poll.process, poll.arguments), (3, json!({"id": "17"})));
    assert_eq!(
        poll_after("started").unwrap_err().message,
        "`tools.start.keep.id` finds nothing in: started"
    );
}

#[test]
fn a_live_model_may_look_around_and_poll_on_its_way_but_not_stray() {
    let ((coordinator, _), manifest, none) = (coordinator(), manifest(TOOLS), Variables::default());
    let mut model =
        Model::serve(&manifest, Box::new(Script), Scanner::new(&[]), &coordinator).unwrap();
    let asking = ask(&model, "shell");
    assert!(coordinator.until(coordinator.step_limit(), || model.hold_next().is_some()).unwrap());
    let mut command = Handle::default();
    command.word(start("x"), 1, &manifest, &none).unwrap();
    command.take_result(ToolKind::Start, "id 17", &manifest);

    let live = Live { manifest: manifest.into(), recorder: coordinator.recorder.clone() };
    let situation = Situation {
        turn: model.held().unwrap(),
        command: &command,
        variables: &none,
        next_call: 2,
    };
    let read = |items: Vec<Item>| live.read(items, &Wanted::Answer(String::new()), &situation);
    let call = |name: &str, arguments| Item::Call { id: "c".into(), name: name.into(), arguments };
    assert!(
        matches!(read(vec![call("poll", json!({"id": "17"}))]), Ok(Move::Poll(poll)) if poll.process == 1)
    );
    let looks = read(vec![call("shell", json!({"line": "ls"})); 2]).unwrap();
    assert_eq!(looks.calls().iter().map(|call| call.number).collect::<Vec<_>>(), [2, 3]);
    assert!(matches!(
        read(vec![Item::Assistant { text: "All done".into() }]),
        Ok(Move::Answer(Some(_)))
    ));
    let again = read(vec![call("start", json!({"line": "tools/fixture service"}))]);
    assert!(again.unwrap_err().ends_with("when its final answer was due"));
    model.send(Draft::Scripted(crate::wire::Reply::text("Done."))).unwrap();
    asking.join().unwrap();
}
