//! What each API refuses, and the odd things that it takes.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use Api::{ChatCompletions, Gemini, Messages, Responses};
use Rule::*;

/// One message for each word: `u` a user's text, `a` the model's, `c1` call 1, `r1` its result.
fn history(api: Api, words: &str) -> Value {
    let entry = |word: &str| {
        let (kind, id) = word.split_at(1);
        let (call, result) = match api {
            ChatCompletions => (
                json!({"role": "assistant", "tool_calls": [{"id": id, "function": {"name": "sh", "arguments": "{}"}}]}),
                json!({"role": "tool", "tool_call_id": id, "content": "ok"}),
            ),
            Responses => (
                json!({"type": "function_call", "call_id": id, "name": "sh", "arguments": "{}"}),
                json!({"type": "function_call_output", "call_id": id, "output": "ok"}),
            ),
            Messages => (
                json!({"role": "assistant", "content": [{"type": "tool_use", "id": id, "name": "sh", "input": {}}]}),
                json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": "ok"}]}),
            ),
            Gemini => (
                json!({"role": "model", "parts": [{"functionCall": {"id": id, "name": "sh"}}]}),
                json!({"role": "user", "parts": [{"functionResponse": {"id": id, "name": "sh", "response": {}}}]}),
            ),
        };
        match (kind, api) {
            ("c", _) => call,
            ("r", _) => result,
            ("u", Gemini) => json!({"role": "user", "parts": [{"text": "TEXT"}]}),
            (_, Gemini) => json!({"role": "model", "parts": [{"text": "TEXT"}]}),
            ("u", _) => json!({"role": "user", "content": "TEXT"}),
            _ => json!({"role": "assistant", "content": "TEXT"}),
        }
    };
    words.split(' ').map(entry).collect()
}

fn body_of(api: Api, history: Value) -> Value {
    match api {
        Responses => json!({"model": "m", "input": history}),
        Gemini => json!({"contents": history}),
        _ => json!({"model": "m", "messages": history}),
    }
}

fn broken_by_bytes(api: Api, body: Vec<u8>) -> Vec<Rule> {
    match read(api, &Request { body, ..post(route(api), &Value::Null) }) {
        Ok(Incoming::Turn(turn)) => turn.flaws.iter().map(|flaw| flaw.rule).collect(),
        Err(WireError::Refused(flaw)) => vec![flaw.rule],
        other => panic!("{api:?}: {other:?}"),
    }
}

fn broken(api: Api, history: Value) -> Vec<Rule> {
    broken_by_bytes(api, body_of(api, history).to_string().into_bytes())
}

/// A request whose one text is `written`, as it stands between the quotes.
fn with_text(api: Api, written: &[u8]) -> Vec<u8> {
    let body = body_of(api, history(api, "u")).to_string();
    let (before, after) = body.split_once("TEXT").unwrap();
    [before.as_bytes(), written, after.as_bytes()].concat()
}

#[test]
fn each_api_has_its_own_rules_for_calls_and_results() {
    let apart = Some(ResultFollowsCall);
    let long = format!("u c{0} r{0}", "1".repeat(65));
    // In the order Chat Completions, Responses, Messages, Gemini.
    for (words, due) in [
        ("u c1 r1 a u c2 r2 u u", [None; 4]),
        ("u c1", [Some(CallHasResult); 4]),
        ("u c1 r1 c2 u", [Some(CallHasResult); 4]),
        ("u r1", [Some(ResultHasCall); 4]),
        ("u c1 u r1", [apart, None, apart, apart]),
        ("u c1 a r1", [apart, None, None, None]),
        ("u c1 c2 r2 r1", [apart, None, None, None]),
        ("u c1 c2 r2 a r1", [apart, None, apart, apart]),
        ("u c1 r1 r1", [Some(OneResult), None, Some(OneResult), Some(OneResult)]),
        ("u c1 r1 c1 r1", [None, None, Some(UniqueId), None]),
        ("u csh:1 rsh:1", [None, None, Some(LawfulId), None]),
        (&long, [Some(LawfulId), Some(LawfulId), None, None]),
        ("c1 r1 u", [None, None, None, Some(CallIsPrompted)]),
    ] {
        for (api, due) in Api::ALL.into_iter().zip(due) {
            assert_eq!(broken(api, history(api, words)), Vec::from_iter(due), "{api:?}: {words}");
        }
    }
}

#[test]
fn one_changed_value_is_refused_or_taken_as_by_the_api() {
    let chat_call = json!({"id": "1", "function": {"name": "sh", "arguments": "{}"}});
    let text = |text: &str| json!({"type": "text", "text": text});
    let result = json!({"type": "tool_result", "tool_use_id": "1"});
    let failure =
        json!({"type": "tool_result", "tool_use_id": "1", "is_error": true, "content": ""});
    let answer = json!({"functionResponse": {"id": "other", "name": "sh", "response": {}}});
    let item = json!({"id": "msg_1", "role": "user", "content": "go"});
    for (api, words, at, value, due) in [
        (ChatCompletions, "u a u", "/1/content", json!(""), None),
        (ChatCompletions, "u a u", "/1/content", json!(null), Some(NotEmpty)),
        (ChatCompletions, "u c1", "/1/tool_calls", json!([]), Some(NotEmpty)),
        (ChatCompletions, "u c1 r1", "/2/content", json!(""), None),
        (ChatCompletions, "u c1 r1", "/2/tool_call_id", json!(null), Some(EntryShape)),
        (
            ChatCompletions,
            "u c1 r1",
            "/1/tool_calls/0/function/arguments",
            json!({}),
            Some(EntryShape),
        ),
        (
            ChatCompletions,
            "u c1 r1 r1",
            "/1/tool_calls",
            json!([chat_call, chat_call]),
            Some(UniqueId),
        ),
        (ChatCompletions, "u c1 u r1", "/2/role", json!("system"), Some(ResultFollowsCall)),
        (ChatCompletions, "u c1 u r1", "/2/content", json!(""), Some(ResultFollowsCall)),
        (Responses, "u", "", json!([item, item]), Some(UniqueId)),
        (
            Responses,
            "u u",
            "/1",
            json!({"type": "item_reference", "id": "msg_1"}),
            Some(KnownReference),
        ),
        (Responses, "u r1", "/1/call_id", json!(null), None),
        (Responses, "u a u", "/1/content", json!(""), None),
        (Messages, "u a u", "/1/content", json!([]), Some(NotEmpty)),
        (Messages, "u a u", "/2/content", json!(" \n"), Some(NotEmpty)),
        (Messages, "u a u", "/1/content", json!([text("a"), text("")]), Some(NotEmpty)),
        (Messages, "u a u", "/1/content", json!([text("a"), text("\n")]), None),
        (Messages, "u a", "/1/content", json!(""), None),
        (Messages, "u c1 r1", "/2/content", json!([result, text("a")]), None),
        (Messages, "u c1 r1", "/2/content", json!([text("a"), result]), Some(ResultFollowsCall)),
        (Messages, "u c1 r1", "/2/content/0", failure, Some(NotEmpty)),
        (Messages, "u c1 r1", "/1/content/0/input", json!("{}"), Some(EntryShape)),
        (Gemini, "u a u", "/1/parts", json!([]), Some(NotEmpty)),
        (Gemini, "u a u", "/1/parts/0/text", json!(""), None),
        (Gemini, "u c1 r1", "/2/parts", json!([{"text": "a"}, answer]), None),
    ] {
        let mut history = history(api, words);
        *history.pointer_mut(at).unwrap() = value;
        assert_eq!(broken(api, history.clone()), Vec::from_iter(due), "{api:?}: {history}");
    }
}

#[test]
fn broken_text_is_refused_by_all_but_gemini() {
    for (written, due) in [
        (&br"\ud83d\ude00 \\ud83d \ufffd"[..], None),
        (br"cut \ud83d", Some(Unicode)),
        (br"\uDE00 cut", Some(Unicode)),
        (br"\\\ud83d\ud83d\ude00", Some(Unicode)),
        (b"cut \xf0\x9f", Some(Unicode)),
        (b"\xed\xa0\xbd", Some(Unicode)),
    ] {
        for api in Api::ALL {
            let due = Vec::from_iter(due.filter(|_| api != Gemini));
            assert_eq!(broken_by_bytes(api, with_text(api, written)), due, "{api:?} {written:?}");
        }
    }
    assert_eq!(broken_by_bytes(Messages, with_text(Messages, b"raw \x1b[0m")), [Json]);
}

#[test]
fn what_only_runcert_cannot_read_is_no_flaw() {
    let deep = format!(r#"{{"a": {}{}}}"#, "[".repeat(500), "]".repeat(500));
    for body in [deep.into_bytes(), b"\x1b\xff packed".to_vec()] {
        let request = Request { body, ..post(route(Messages), &Value::Null) };
        assert!(matches!(read(Messages, &request), Err(WireError::Json(_))));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_text_cut_by_utf16_units_is_refused_just_where_it_splits_a_character(
        text in "[a\\\\\"é😀𝄞]{0,8}",
        (from, length) in (0..4_usize, 0..12_usize),
    ) {
        let units: Vec<u16> = format!("....{text}").encode_utf16().skip(from * 2).take(length).collect();
        let written = String::from_iter(units.iter().map(|unit| match unit {
            0x5c => r"\\".to_owned(),
            _ => format!(r"\u{unit:04x}"),
        }));
        let due = Vec::from_iter(String::from_utf16(&units).err().map(|_| Unicode));
        prop_assert_eq!(broken_by_bytes(Responses, with_text(Responses, written.as_bytes())), due);
        let mended = body::lenient(&with_text(Gemini, written.as_bytes()))?;
        prop_assert_eq!(&mended["contents"][0]["parts"][0]["text"], &String::from_utf16_lossy(&units));
    }
}
