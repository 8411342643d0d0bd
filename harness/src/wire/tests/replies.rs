//! What a reply says, in each API.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

use super::*;

const CUT: &str = r#"{"cmd": "rm -r build"#;

fn raw_call(id: &str, arguments: &str) -> Part {
    Part::Call { id: id.into(), name: "sh".into(), arguments: arguments.into() }
}

fn body(api: Api, streaming: bool, reply: &Reply) -> Vec<u8> {
    api.reply(&asking(streaming), reply).chunks.concat()
}

fn plain(api: Api, reply: &Reply) -> Value {
    serde_json::from_slice(&body(api, false, reply)).unwrap()
}

fn events(api: Api, reply: &Reply) -> Vec<Value> {
    sse::read(str::from_utf8(&body(api, true, reply)).unwrap()).unwrap()
}

/// What stands at `pointer`, in each event that has something there.
fn each(events: &[Value], pointer: &str) -> Value {
    let found = events.iter().filter_map(|event| event.pointer(pointer));
    found.filter(|value| !value.is_null()).cloned().collect()
}

/// A text, a whole call and one that the token limit cut.
fn cut_short() -> Reply {
    Reply {
        parts: vec![Part::Text("ok".into()), raw_call("c1", "{}"), raw_call("c2", CUT)],
        finish: Finish::TokenLimit,
        usage: Usage { input: 7, output: 2 },
        ..Reply::default()
    }
}

#[test]
fn a_gemini_stream_holds_no_character_at_which_javascript_ends_a_line() {
    let reply = Reply::text("a\u{2028}b\u{2029}c\u{85}");
    assert!(body(Api::Gemini, true, &reply).is_ascii());
    let texts = each(&events(Api::Gemini, &reply), "/candidates/0/content/parts/0/text");
    assert_eq!(texts[0], "a\u{2028}b\u{2029}c\u{85}");
}

#[test]
fn chat_completions_numbers_its_calls_and_keeps_their_raw_arguments() {
    let call = |index, id, arguments| json!({"index": index, "id": id, "type": "function", "function": {"name": "sh", "arguments": arguments}});
    let calls = json!([call(0, "c1", "{}"), call(1, "c2", CUT)]);
    let usage = json!({"prompt_tokens": 7, "completion_tokens": 2, "total_tokens": 9});
    let plain = plain(Api::ChatCompletions, &cut_short());
    assert_eq!(
        plain["choices"][0]["message"],
        json!({"role": "assistant", "content": "ok", "tool_calls": calls})
    );
    assert_eq!(plain["usage"], usage);
    let events = events(Api::ChatCompletions, &cut_short());
    assert_eq!(each(&events, "/choices/0/delta/tool_calls/0"), calls);
    assert_eq!(each(&events, "/usage"), json!([usage]));
}

#[test]
fn responses_marks_the_response_and_its_last_item_as_incomplete() {
    let events = events(Api::Responses, &cut_short());
    assert_eq!(each(&events, "/sequence_number"), Value::from_iter(0..16));
    assert_eq!(each(&events, "/output_index"), json!([0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2]));
    assert_eq!(each(&events, "/delta"), json!(["ok", "{}", CUT]));
    assert_eq!(each(&events, "/response/incomplete_details/reason"), json!(["max_output_tokens"]));
    assert_eq!(events[15]["type"], "response.incomplete");
    for response in [&plain(Api::Responses, &cut_short()), &events[15]["response"]] {
        let output = json::elements(&response["output"]);
        assert_eq!(each(output, "/status"), json!(["completed", "completed", "incomplete"]));
        assert_eq!(output[2]["arguments"], CUT);
        assert_eq!(response["usage"]["total_tokens"], 9);
    }
}

#[test]
fn messages_carries_broken_arguments_only_in_a_stream() {
    let plain = plain(Api::Messages, &cut_short());
    assert_eq!(
        plain["content"][2],
        json!({"type": "tool_use", "id": "c2", "name": "sh", "input": {}})
    );
    assert_eq!(plain["usage"], json!({"input_tokens": 7, "output_tokens": 2}));
    let events = events(Api::Messages, &cut_short());
    assert_eq!(each(&events, "/index"), json!([0, 0, 0, 1, 1, 1, 2, 2, 2]));
    assert_eq!(each(&events, "/delta/partial_json"), json!(["{}", CUT]));
    assert_eq!(each(&events, "/message/usage/input_tokens"), json!([7]));
    assert_eq!(each(&events, "/usage/output_tokens"), json!([2]));
}

#[test]
fn gemini_leaves_out_a_call_with_broken_arguments() {
    let calls =
        each(&events(Api::Gemini, &cut_short()), "/candidates/0/content/parts/0/functionCall");
    assert_eq!(calls, json!([{"id": "c1", "name": "sh", "args": {}}]));
    assert_eq!(plain(Api::Gemini, &cut_short())["usageMetadata"]["totalTokenCount"], 9);
    for arguments in [CUT, "[1]", ""] {
        let reply = Reply { parts: vec![raw_call("c1", arguments)], ..Reply::default() };
        assert_eq!(
            plain(Api::Gemini, &reply)["candidates"],
            json!([{"index": 0, "content": {"role": "model"}, "finishReason": "MALFORMED_FUNCTION_CALL"}])
        );
    }
}

#[test]
fn each_api_has_its_own_words_for_a_finish() {
    let finishing = |finish| Reply { finish, ..call() };
    let replies =
        [Reply::default(), call(), finishing(Finish::TokenLimit), finishing(Finish::Filtered)];
    for (api, in_event, field, words) in [
        (
            Api::ChatCompletions,
            "",
            "/choices/0/finish_reason",
            ["stop", "tool_calls", "length", "content_filter"],
        ),
        (
            Api::Responses,
            "/response",
            "/status",
            ["completed", "completed", "incomplete", "incomplete"],
        ),
        (
            Api::Messages,
            "/delta",
            "/stop_reason",
            ["end_turn", "tool_use", "max_tokens", "refusal"],
        ),
        (Api::Gemini, "", "/candidates/0/finishReason", ["STOP", "STOP", "MAX_TOKENS", "SAFETY"]),
    ] {
        for (reply, word) in replies.iter().zip(words) {
            assert_eq!(plain(api, reply).pointer(field).unwrap(), word, "{api:?}");
            let streamed = each(&events(api, reply), &format!("{in_event}{field}"));
            assert_eq!(json::elements(&streamed).last().unwrap(), word, "{api:?}");
        }
    }
}

#[test]
fn an_error_is_one_document_also_where_a_stream_was_asked_for() {
    for api in Api::ALL {
        let response = api.reply(&asking(true), &Reply::error(401, "bad key"));
        assert_eq!(response, api.error(401, "bad key"));
        let error = api.read_reply(&response.chunks.concat());
        assert!(matches!(error, Err(WireError::Model(message)) if message == "bad key"));
    }
}

#[test]
fn a_reply_is_written_in_toml() {
    let read = toml::from_str::<Reply>;
    assert_eq!(read("").unwrap(), Reply::default());
    let written = r#"
        parts = [{ call = { id = "c1", name = "sh", arguments = '{"cmd":"ls"}' } }]
        delivery = { stalled = "before-closing" }
    "#;
    assert_eq!(read(written).unwrap(), call().stalled_before_its_end());
    assert_eq!(read("status = 429\nmessage = 'wait'").unwrap(), Reply::error(429, "wait"));
    assert_eq!(read("usage.input = 5").unwrap().usage, Usage { input: 5, output: 10 });
    for (mistake, cause) in [
        ("text = 'a'", "unknown field `text`"),
        ("status = 99", "status 99 is neither"),
        ("message = 'a'", "needs a `status`"),
        ("status = 500\nparts = [{ text = 'a' }]", "no `parts`"),
        ("headers = { 'a b' = 'c' }", "no header name"),
        ("headers.a = \"b\\nc\"", "cannot hold"),
        ("headers.Content-Length = '1'", "the server's to set"),
    ] {
        let error = read(mistake).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

fn any_reply() -> impl Strategy<Value = Reply> {
    let text = "([ -~\n\ré日]|data: |\\[DONE\\]){0,12}";
    let whole = text.prop_map(|text| json!({"cmd": text}).to_string());
    let arguments = prop_oneof![whole, text.prop_map(|text| format!("{{,{text}"))];
    let call = ("c[0-2]", arguments).prop_map(|(id, arguments)| raw_call(&id, &arguments));
    let point = prop_oneof![Just(Point::InLastPart), (0..999_usize).prop_map(Point::Byte)];
    (
        vec(prop_oneof![text.prop_map(Part::Text), call], 0..5),
        select(&[Finish::Complete, Finish::TokenLimit, Finish::Filtered][..]),
        any::<(u32, u32)>().prop_map(|(input, output)| Usage { input, output }),
        subsequence(&[Framing::Comments, Framing::Crlf, Framing::Bytewise][..], 0..=3),
        prop_oneof![Just(Delivery::Whole), point.prop_map(Delivery::Cut)],
    )
        .prop_map(|(parts, finish, usage, framing, delivery)| {
            let framing = framing.into_iter().collect();
            Reply { parts, finish, usage, framing, delivery, ..Reply::default() }
        })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_reply_reads_back_from_toml_and_json(reply in any_reply()) {
        prop_assert_eq!(&toml::from_str::<Reply>(&toml::to_string(&reply)?)?, &reply);
        prop_assert_eq!(&serde_json::from_value::<Reply>(json!(reply))?, &reply);
    }

    #[test]
    fn a_reply_reads_back_from_the_wire_but_not_without_its_last_chunk(
        reply in any_reply(),
        api in select(&Api::ALL[..]),
        streaming in any::<bool>(),
    ) {
        let (mut said, mut calls) = (String::new(), Vec::new());
        for part in reply.parts.clone() {
            match part {
                Part::Text(text) => said += &text,
                Part::Reasoning { .. } => {}
                Part::Call { id, name, arguments } => {
                    let arguments = match (serde_json::from_str(&arguments), api, streaming) {
                        (Ok(whole), ..) => whole,
                        (_, Api::Gemini, _) => continue,
                        (_, Api::Messages, false) => json!({}),
                        _ => Value::String(arguments),
                    };
                    calls.push(Item::Call { id, name, arguments });
                }
            }
        }
        let mut chunks = api.reply(&asking(streaming), &reply).chunks;
        let (mut heard, mut asked) = (String::new(), Vec::new());
        for item in api.read_reply(&chunks.concat())? {
            match item {
                Item::Assistant { text } => heard += &text,
                call => asked.push(call),
            }
        }
        prop_assert_eq!((heard, asked), (said, calls));
        chunks.pop();
        prop_assert!(matches!(api.read_reply(&chunks.concat()), Err(WireError::Incomplete)));
    }
}
