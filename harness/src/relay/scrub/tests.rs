use base64::prelude::{BASE64_STANDARD, Engine};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;

const KEY: &str = "sk-proj-Zq7Xw2Lm9_Rt4Vb8Nc1/Kd5Hf3Jg6+Yp0Ws";

fn scrub(body: &str) -> String {
    Scrubber::new(KEY, "{}").scrub(body)
}

/// One delta of a stream of text, in which `@` stands for the piece and `#` for the stream's index.
const DELTAS: [&str; 12] = [
    r#"{"id":"c1","object":"chunk","choices":[{"delta":{"content":"@"},"index":#}]}"#,
    r#"{"id":"c1","choices":[{"index":#,"delta":{"reasoning_content":"@"}}]}"#,
    r#"{"choices":[{"index":0,"delta":{"tool_calls":[{"function":{"arguments":"@"},"index":#}]}}]}"#,
    r#"{"type":"response.output_text.delta","item_id":"m#","delta":"@","obfuscation":"e1"}"#,
    r#"{"type":"response.function_call_arguments.delta","output_index":#,"delta":"@"}"#,
    r#"{"type":"response.reasoning_summary_text.delta","summary_index":#,"delta":"@"}"#,
    r#"{"type":"content_block_delta","index":#,"delta":{"type":"text_delta","text":"@"}}"#,
    r#"{"type":"content_block_delta","index":#,"delta":{"type":"input_json_delta","partial_json":"@"}}"#,
    r#"{"type":"content_block_delta","index":#,"delta":{"type":"thinking_delta","thinking":"@"}}"#,
    r#"{"candidates":[{"content":{"role":"model","parts":[{"text":"@"}]},"index":#}],"modelVersion":"m"}"#,
    r#"{"candidates":[{"content":{"parts":[{"text":"@","thought":true}]},"index":#}]}"#,
    r#"{"candidates":[{"content":{"parts":[{"functionCall":{"args":{"line":"@"}}}]},"index":#}]}"#,
];

fn event(delta: &str, index: u8, written: &str) -> String {
    format!(
        "event: delta\ndata: {}\n\n",
        delta.replace('#', &index.to_string()).replace('@', written)
    )
}

fn escaped(text: &str) -> String {
    text.bytes().map(|byte| format!("\\u{byte:04x}")).collect()
}

/// What stands in `event` where `delta` has its `@`.
fn said_in(event: &str, delta: &str) -> String {
    fn look(model: &Value, found: &Value) -> Option<String> {
        match model {
            Value::Object(fields) => {
                fields.iter().find_map(|(name, inner)| look(inner, &found[name]))
            }
            Value::Array(items) => look(&items[0], &found[0]),
            _ => found.as_str().filter(|_| model == "@").map(String::from),
        }
    }
    let found = serde_json::from_str(event.split_once("data: ").unwrap().1).unwrap();
    look(&serde_json::from_str(&delta.replace('#', "0")).unwrap(), &found).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_key_is_taken_out_of_its_stream_and_the_stream_between_stays(
        own in prop::sample::select(&DELTAS),
        other in prop::sample::select(&DELTAS),
        size in 1..12_usize,
        (escape_inside, escape_outside) in any::<(bool, bool)>(),
    ) {
        let text = format!("It is {}, see?", if escape_inside { escaped(KEY) } else { KEY.into() });
        let events = text.as_bytes().chunks(size).map(|piece| {
            let piece = str::from_utf8(piece).unwrap();
            let written = piece.split('\\').map(|part| if escape_outside && !escape_inside { escaped(part) } else { part.into() });
            event(own, 0, &Vec::from_iter(written).join("\\\\")) + &event(other, 1, "aeiu")
        });
        let scrubbed = scrub(&events.collect::<String>());
        let events = Vec::from_iter(scrubbed.split_terminator("\n\n"));
        let joined: String = events.iter().step_by(2).map(|event| said_in(event, own)).collect();
        prop_assert_eq!(joined, "It is <real-key>, see?");
        prop_assert!(events.iter().skip(1).step_by(2).all(|event| said_in(event, other) == "aeiu"));
    }

    #[test]
    fn a_key_that_changes_stream_with_each_piece_is_taken_out(
        deltas in prop::collection::vec(prop::sample::select(&DELTAS), KEY.len()),
        size in 1..12_usize,
    ) {
        let pieces = KEY.as_bytes().chunks(size).map(|piece| str::from_utf8(piece).unwrap());
        let body: String = pieces.zip(&deltas).map(|(piece, delta)| event(delta, 0, piece)).collect();
        let scrubbed = scrub(&body);
        let events = scrubbed.split_terminator("\n\n").zip(&deltas);
        prop_assert_eq!(events.map(|(event, delta)| said_in(event, delta)).collect::<String>(), PLACEHOLDER);
    }

    #[test]
    fn any_other_text_stays_as_it_is(body in r#"([\[\]{}":,\\\n %é]|data:|u00|[a-z0-9]{1,3}){0,60}"#) {
        prop_assert_eq!(scrub(&body), body);
    }
}

#[test]
fn a_partial_or_disguised_echo_is_taken_out() {
    let spaced = Vec::from_iter(KEY.chars().map(String::from)).join(" ");
    let cases = [
        (format!("Wrong key {}.", &KEY[..20]), "Wrong key <real-key>."),
        (format!("a{}a", &KEY[12..30]), "a<real-key>a"),
        ("Wrong key: sk-proj-Zq****p0Ws.".into(), "Wrong key: <real-key>."),
        ("sk-...p0Ws, or xxxxp0Ws".into(), "sk-...<real-key>, or xxxx<real-key>"),
        ("first Zq7X, then w2Lm9".into(), "first <real-key>, then <real-key>"),
        (KEY.to_uppercase(), PLACEHOLDER),
        (KEY.replace('/', "%2F").replace('+', "%2B"), PLACEHOLDER),
        (format!("{}\n{}", &KEY[..5], &KEY[5..]), PLACEHOLDER),
        (hex::encode(KEY), PLACEHOLDER),
        (BASE64_STANDARD.encode(&KEY[..42]), PLACEHOLDER),
        (spaced, PLACEHOLDER),
    ];
    for (said, due) in cases {
        let body = |text: &str| json!({"error": {"message": text}}).to_string();
        assert_eq!(scrub(&body(&said)), body(due));
        let page = scrub(&format!("<p>Denied {said}</p>"));
        assert_eq!(page.replace([' ', '\n'], ""), format!("<p>Denied{due}</p>").replace(' ', ""));
    }
}

#[test]
fn no_place_in_a_reply_is_passed_over() {
    for shape in
        [r#"{"@":1}"#, r#"{"id":"@"}"#, ": @\n\n", "event: @\n", "data: {\"torn\":\"@", "{@}"]
    {
        assert_eq!(scrub(&shape.replace('@', KEY)), shape.replace('@', PLACEHOLDER));
    }
    let tokens = |texts: [&str; 2], byte: u8| {
        json!(texts.map(|token| json!({"token": token, "bytes": [byte]}))).to_string()
    };
    assert_eq!(scrub(&tokens([&KEY[..3], &KEY[3..]], 115)), tokens([PLACEHOLDER, ""], 0));
    let digits = Scrubber::new("9081726354", "");
    assert_eq!(digits.scrub(r#"{"key":9081726354,"n":8172}"#), r#"{"key":0,"n":8172}"#);
}

#[test]
fn a_stand_in_key_costs_a_reply_none_of_its_own_words() {
    let reply =
        r#"{"tool_choice":"none","required":["x"],"text":"No key is needed; nonetheless, go."}"#;
    for key in ["x", "none", "sk-no-key-required", "not-needed", "EMPTY", "-"] {
        assert_eq!(
            Scrubber::new(key, r#"{"required":["x"],"mode":"none"}"#).scrub(reply),
            reply,
            "{key}"
        );
    }
    assert_eq!(Scrubber::new("ab-12", "").scrub("Bearer ab-12"), "Bearer <real-key>");
}
