mod deliveries;
mod faults;
mod flaws;
mod forms;
mod offers;
mod reasoning;
mod replies;

use std::time::{Duration, Instant};

use super::*;

const GEMINI: &str = "/v1beta/models/m:streamGenerateContent?alt=sse";

fn post(target: &str, body: &Value) -> Request {
    let (peer, body) = (([127, 0, 0, 1], 1).into(), body.to_string().into_bytes());
    Request {
        method: "POST".into(),
        target: target.into(),
        headers: Vec::new(),
        body,
        peer,
        oversized: false,
        undecoded: None,
    }
}

fn read(api: Api, request: &Request) -> Result<Incoming, WireError> {
    api.read(request, &Store::default())
}

fn route(api: Api) -> &'static str {
    match api {
        Api::ChatCompletions => "/chat/completions",
        Api::Responses => "/responses",
        Api::Messages => "/messages",
        Api::Gemini => GEMINI,
    }
}

fn turn(api: Api, target: &str, body: &Value) -> Conversation {
    match read(api, &post(target, body)).unwrap() {
        Incoming::Turn(conversation) => *conversation,
        Incoming::Auxiliary(response) => panic!("{api:?} answered {}", response.status),
    }
}

fn call() -> Reply {
    Reply::call("c1", "sh", &json!({"cmd": "ls"}))
}

fn call_as_read() -> Item {
    Item::Call { id: "c1".into(), name: "sh".into(), arguments: json!({"cmd": "ls"}) }
}

fn asking(streaming: bool) -> Conversation {
    Conversation { streaming, ..Conversation::default() }
}

#[test]
fn one_history_reads_the_same_in_every_api() {
    let chat = json!({"model": "m", "stream": true, "tools": [{"type": "function", "function": {"name": "sh"}}], "messages": [
        {"role": "developer", "content": "rules"},
        {"role": "user", "content": [{"type": "text", "text": "go"}]},
        {"role": "assistant", "content": "ok", "tool_calls": [{"id": "c1", "function": {"name": "sh", "arguments": "{\"cmd\":\"ls\"}"}}]},
        {"role": "tool", "tool_call_id": "c1", "content": "a\nb"},
    ]});
    let responses = json!({"model": "m", "stream": true, "instructions": "rules", "tools": [{"name": "sh"}, {"type": "web_search"}], "input": [
        {"role": "user", "content": "go"},
        {"type": "reasoning", "summary": []},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "ok"}]},
        {"type": "function_call", "call_id": "c1", "name": "sh", "arguments": "{\"cmd\":\"ls\"}"},
        {"type": "function_call_output", "call_id": "c1", "output": "a\nb"},
    ]});
    let messages = json!({"model": "m", "stream": true, "system": [{"type": "text", "text": "rules"}], "tools": [{"name": "sh"}], "messages": [
        {"role": "user", "content": "go"},
        {"role": "assistant", "content": [{"type": "text", "text": "ok"}, {"type": "tool_use", "id": "c1", "name": "sh", "input": {"cmd": "ls"}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": [{"type": "text", "text": "a"}, {"type": "text", "text": "b"}]}]},
    ]});
    let gemini = json!({"systemInstruction": {"parts": [{"text": "rules"}]}, "tools": [{"functionDeclarations": [{"name": "sh"}]}], "contents": [
        {"parts": [{"text": "go"}]},
        {"role": "model", "parts": [{"text": "hm", "thought": true}, {"text": "ok"}, {"functionCall": {"id": "c1", "name": "sh", "args": {"cmd": "ls"}}}]},
        {"role": "user", "parts": [{"functionResponse": {"id": "c1", "name": "sh", "response": {"output": "a\nb"}}}]},
    ]});
    let items = vec![
        Item::System { text: "rules".into() },
        Item::User { text: "go".into() },
        Item::Assistant { text: "ok".into() },
        Item::Call { id: "c1".into(), name: "sh".into(), arguments: json!({"cmd": "ls"}) },
        Item::Result { id: "c1".into(), text: "a\nb".into(), is_error: false },
    ];
    let mut expected = Conversation {
        model: "m".into(),
        streaming: true,
        offer: Offer {
            tools: vec![Tool { name: "sh".into(), ..Tool::default() }],
            ..Offer::default()
        },
        items,
        ..Conversation::default()
    };
    let targets = ["/v1/chat/completions", "/responses", "/v1/messages?beta=true", GEMINI];
    for ((api, target), body) in
        Api::ALL.into_iter().zip(targets).zip([chat, responses, messages, gemini])
    {
        let shown = turn(api, target, &body);
        assert_eq!(
            Conversation {
                echoed: Default::default(),
                reasoning: Default::default(),
                to_store: None,
                ..shown
            },
            expected,
            "{api:?}"
        );
        assert!(
            matches!(read(api, &post(target, &json!([1]))), Err(WireError::Field { .. })),
            "{api:?}"
        );
        assert!(matches!(
            read(api, &Request { oversized: true, ..post(target, &body) }),
            Err(WireError::Oversized)
        ));
    }
    assert!(expected.unanswered_calls().is_empty());
    expected.items.push(expected.items[3].clone());
    assert_eq!(expected.unanswered_calls(), ["c1"]);
}

#[test]
fn arguments_streamed_in_pieces_are_joined() {
    let delta = |call: Value| json!({"choices": [{"delta": {"tool_calls": [call]}}]});
    let chat = vec![
        delta(json!({"index": 0, "id": "c1", "function": {"name": "sh", "arguments": "{\"cmd\""}})),
        delta(json!({"index": 0, "function": {"arguments": ":\"ls\"}"}})),
        json!({"choices": [{"delta": {}, "finish_reason": "tool_calls"}]}),
        json!({"choices": [], "usage": {}}),
    ];
    let messages = vec![
        json!({"type": "content_block_start", "index": 0, "content_block": {"type": "thinking"}}),
        json!({"type": "content_block_start", "index": 1, "content_block": {"type": "tool_use", "id": "c1", "name": "sh", "input": {}}}),
        json!({"type": "content_block_delta", "index": 1, "delta": {"partial_json": "{\"cmd\""}}),
        json!({"type": "ping"}),
        json!({"type": "content_block_delta", "index": 1, "delta": {"partial_json": ":\"ls\"}"}}),
        json!({"type": "message_stop"}),
    ];
    for (api, events) in [(Api::ChatCompletions, chat), (Api::Messages, messages)] {
        let stream = events.into_iter().map(sse::data).collect::<String>().replace('\n', "\r\n");
        assert_eq!(api.read_reply(stream.as_bytes()).unwrap(), [call_as_read()]);
    }
}

#[test]
fn a_gemini_result_keeps_the_chosen_id_when_the_client_drops_or_rewrites_it() {
    let reply: Value =
        serde_json::from_slice(&Api::Gemini.reply(&Conversation::default(), &call()).chunks[0])
            .unwrap();
    for id in [Value::Null, json!("sh_17_0")] {
        let mut asked = reply["candidates"][0]["content"].clone();
        asked["parts"][0]["functionCall"]["id"] = id.clone();
        let answered = json!({"parts": [{"functionResponse": {"id": id, "name": "sh", "response": {"error": "no"}}}]});
        let conversation = turn(Api::Gemini, GEMINI, &json!({"contents": [asked, answered]}));
        assert_eq!(
            conversation.items[1],
            Item::Result { id: "c1".into(), text: "no".into(), is_error: true }
        );
    }
}

#[test]
fn matching_results_to_calls_does_not_take_quadratic_time() {
    let part = |kind: &str, number: u32| json!({kind: {"id": number.to_string(), "name": "sh"}});
    let calls = (0..100_000).map(|number| part("functionCall", number));
    let results = (11..100_000).rev().chain(0..9).map(|number| part("functionResponse", number));
    let body = json!({"contents": [{"parts": Vec::from_iter(calls.chain(results))}]});
    let began = Instant::now();
    let conversation = gemini::Gemini.conversation(GEMINI, &body, &Store::default()).unwrap();
    assert_eq!(conversation.unanswered_calls(), ["9", "10"]);
    assert!(began.elapsed() < Duration::from_secs(60));
}

#[test]
fn side_requests_are_answered() {
    for (api, target, status) in [
        (Api::Messages, "/v1/messages/count_tokens?beta=true", 200),
        (Api::Messages, "/", 200),
        (Api::Gemini, "/v1beta/models/m:countTokens", 200),
        (Api::Responses, "/v1/models", 200),
        (Api::Responses, "/v1/chat/completions", 404),
    ] {
        let incoming = read(api, &post(target, &json!({}))).unwrap();
        assert!(
            matches!(incoming, Incoming::Auxiliary(response) if response.status == status),
            "{target}"
        );
    }
}

#[test]
fn a_request_for_json_is_known_as_one() {
    let schema = json!({"type": "json_schema"});
    for (api, target, body) in [
        (
            Api::ChatCompletions,
            "/chat/completions",
            json!({"model": "m", "messages": [], "response_format": schema}),
        ),
        (
            Api::Responses,
            "/responses",
            json!({"model": "m", "input": [], "text": {"format": schema}}),
        ),
        (
            Api::Messages,
            "/messages",
            json!({"model": "m", "messages": [], "output_config": {"format": schema}}),
        ),
        (
            Api::Gemini,
            GEMINI,
            json!({"contents": [], "generationConfig": {"responseMimeType": "application/json"}}),
        ),
    ] {
        assert!(turn(api, target, &body).offer.format.is_some(), "{api:?}");
    }
}
