//! One history, in the other forms that a runner may send it.

use super::*;

fn call_of(id: &str, arguments: Value) -> Item {
    Item::Call { id: id.into(), name: "sh".into(), arguments }
}

fn result_of(id: &str, text: &str) -> Item {
    Item::Result { id: id.into(), text: text.into(), is_error: false }
}

/// A start and two equal polls, each with its result, under these ids.
fn polls(ids: [&str; 3]) -> Vec<Item> {
    let arguments = [json!({"start": 1}), json!({"poll": 1}), json!({"poll": 1})];
    let steps = ids.into_iter().zip(arguments).zip(["started", "", ""]);
    steps
        .flat_map(|((id, arguments), text)| [call_of(id, arguments), result_of(id, text)])
        .collect()
}

fn restored(mut history: Vec<Item>) -> Vec<Item> {
    let (made, mut issued) = (polls(["a", "b", "c"]), Issued::default());
    for (place, item) in made.iter().enumerate() {
        if let Item::Call { id, name, arguments } = item {
            issued.add(&made[..place], id, name, arguments);
        }
    }
    issued.restore_ids(&mut history);
    history
}

#[test]
fn calls_are_known_again_under_any_ids() {
    let made = polls(["a", "b", "c"]);
    for ids in [["1", "2", "3"], ["0", "0", "0"], ["a", "x", "c"], ["x", "y", "c"]] {
        assert_eq!(restored(polls(ids)), made, "{ids:?}");
    }
    let mut reworded = polls(["1", "2", "3"]);
    reworded[4] = call_of("3", json!({"poll": 1, "default": true}));
    assert_eq!(restored(reworded)[5], made[5]);
}

#[test]
fn an_earlier_result_is_not_taken_for_that_of_an_equal_call() {
    let without_the_last = polls(["1", "2", "3"])[..4].to_vec();
    assert_eq!(restored(without_the_last), polls(["a", "b", "c"])[..4]);
}

#[test]
fn a_gemini_call_without_an_id_is_the_same_in_the_reply_and_in_the_history() {
    let said = json!({"role": "model", "parts": [{"functionCall": {"name": "sh", "args": {}}}]});
    let answer =
        json!({"parts": [{"functionResponse": {"name": "sh", "response": {"output": "ok"}}}]});
    let reply = json!({"candidates": [{"content": said, "finishReason": "STOP"}]}).to_string();
    let (mut contents, mut history, mut issued) =
        (vec![json!({"parts": [{"text": "go"}]})], Vec::new(), Issued::default());
    let mut due = vec![Item::User { text: "go".into() }];
    for _ in 0..3 {
        let call = Api::Gemini.read_reply(reply.as_bytes()).unwrap().remove(0);
        let Item::Call { id, name, arguments } = &call else { panic!("{call:?}") };
        issued.add(&history, id, name, arguments);
        due.extend([call.clone(), result_of(id, "ok")]);
        contents.extend([said.clone(), answer.clone()]);
        history = turn(Api::Gemini, GEMINI, &json!({"contents": contents})).items;
        issued.restore_ids(&mut history);
        assert_eq!(history, due);
    }
}

#[test]
fn gemini_reads_the_same_in_snake_case_and_with_an_object_for_a_list() {
    let camel = json!({
        "systemInstruction": {"parts": [{"text": "rules"}]},
        "tools": [{"functionDeclarations": [{"name": "sh", "parametersJsonSchema": {"type": "object"}}]}],
        "toolConfig": {"functionCallingConfig": {"mode": "ANY", "allowedFunctionNames": ["sh"]}},
        "generationConfig": {"responseMimeType": "application/json"},
        "contents": [
            {"role": "model", "parts": [{"functionCall": {"name": "sh", "args": {"a_b": 1}}, "thoughtSignature": "cnVuY2VydDpjMQ=="}]},
            {"parts": [{"functionResponse": {"name": "sh", "response": {"output": "ok"}}}]},
        ],
    });
    let snake = json!({
        "system_instruction": {"parts": {"text": "rules"}},
        "tools": {"function_declarations": [{"name": "sh", "parameters_json_schema": {"type": "object"}}]},
        "tool_config": {"function_calling_config": {"mode": "any", "allowed_function_names": ["sh"]}},
        "generation_config": {"response_mime_type": "application/json"},
        "contents": [
            {"role": "model", "parts": {"function_call": {"name": "sh", "args": {"a_b": 1}}, "thought_signature": "cnVuY2VydDpjMQ=="}},
            {"parts": [{"function_call": null, "function_response": {"name": "sh", "response": {"output": "ok"}}}]},
        ],
    });
    let shown = turn(Api::Gemini, GEMINI, &snake);
    assert_eq!(shown.items[1..], [call_of("c1", json!({"a_b": 1})), result_of("c1", "ok")]);
    assert_eq!(shown, turn(Api::Gemini, GEMINI, &camel));
}

/// Replies to `body` with a call, and gives what the request showed and the response.
fn exchange(store: &mut Store, mut body: Value) -> Result<(Conversation, Value), WireError> {
    body["model"] = "m".into();
    let Incoming::Turn(shown) = Api::Responses.read(&post("/responses", &body), store)? else {
        panic!("no turn");
    };
    let response = Api::Responses.reply(&shown, &call());
    shown.to_store.iter().for_each(|history| store.keep(history, &response));
    let end = str::from_utf8(response.chunks.last().unwrap()).unwrap();
    let whole =
        serde_json::from_str(end).unwrap_or_else(|_| sse::read(end).unwrap()[0]["response"].take());
    Ok((*shown, whole))
}

#[test]
fn a_stored_response_or_item_stands_for_its_history() {
    let (go, output) = (
        json!({"role": "user", "content": "go"}),
        json!({"type": "function_call_output", "call_id": "c1", "output": "ok"}),
    );
    let due = [Item::User { text: "go".into() }, call_as_read(), result_of("c1", "ok")];
    for (stream, is_stored) in [(false, true), (true, true), (true, false)] {
        let store = &mut Store::default();
        let opening =
            json!({"input": "go", "instructions": "once", "stream": stream, "store": is_stored});
        let first = exchange(store, opening).unwrap().1;
        let item = &first["output"][0]["id"];
        for body in [
            json!({"previous_response_id": first["id"], "input": [output]}),
            json!({"input": [go, {"type": "item_reference", "id": item}, output]}),
            json!({"input": [go, {"id": item}, output]}),
        ] {
            match exchange(store, body) {
                Ok((shown, second)) => {
                    assert!(is_stored && shown.flaws.is_empty() && shown.items == due, "{shown:?}");
                    let next = json!({"previous_response_id": second["id"], "input": "and?"});
                    let shown = exchange(store, next).unwrap().0;
                    assert_eq!((shown.items.len(), shown.flaws[0].rule), (5, Rule::CallHasResult));
                }
                Err(WireError::Refused(flaw)) if !is_stored => {
                    assert_eq!(flaw.rule, Rule::KnownReference);
                }
                Err(error) => panic!("{error}"),
            }
        }
    }
}

#[test]
fn a_call_names_the_namespace_of_its_tool() {
    let sh = json!({"type": "function", "name": "sh"});
    let group = json!({"type": "namespace", "name": "local", "tools": [sh]});
    for (tools, namespace) in [(json!([group]), json!("local")), (json!([group, sh]), Value::Null)]
    {
        let body = json!({"input": "go", "tools": tools});
        let (shown, response) = exchange(&mut Store::default(), body).unwrap();
        assert_eq!(shown.offer.names()[0], "sh");
        assert_eq!((&response["output"][0]["namespace"], &response["tools"]), (&namespace, &tools));
    }
}
