//! What a request brings back of signed reasoning, and for which calls its API insists on it.

use super::*;

fn brought(api: Api, target: &str, body: &Value) -> (Vec<(String, Option<Value>)>, Vec<Value>) {
    let Reasoning { thoughts, demanded_for, .. } = turn(api, target, body).reasoning;
    (thoughts.into_iter().map(|thought| (thought.seal, thought.call)).collect(), demanded_for)
}

#[test]
fn anthropic_insists_for_the_latest_turn_while_thinking_is_on() {
    let exchange = |number: u32, lead: Value| {
        let id = format!("c{number}");
        let call = json!({"type": "tool_use", "id": id, "name": "sh", "input": {"n": number}});
        let result = json!({"type": "tool_result", "tool_use_id": id, "content": "ok"});
        [
            json!({"role": "assistant", "content": [lead, call]}),
            json!({"role": "user", "content": [result]}),
        ]
    };
    let messages = [
        &[json!({"role": "user", "content": "go"})][..],
        &exchange(1, json!({"type": "thinking", "thinking": "hm", "signature": "s1"})),
        &exchange(2, json!({"type": "redacted_thinking", "data": "s2"})),
    ];
    let mut body =
        json!({"model": "m", "thinking": {"type": "enabled"}, "messages": messages.concat()});
    let thoughts = vec![("s1".into(), Some(json!({"n": 1}))), ("s2".into(), Some(json!({"n": 2})))];
    assert_eq!(
        brought(Api::Messages, "/messages", &body),
        (thoughts.clone(), vec![json!({"n": 2})])
    );
    body["thinking"]["type"] = "disabled".into();
    assert_eq!(brought(Api::Messages, "/messages", &body), (thoughts, Vec::new()));
}

#[test]
fn openai_insists_only_for_a_call_that_keeps_its_items_id() {
    let mut body = json!({"model": "m", "store": false, "input": [
        {"role": "user", "content": "go"},
        {"type": "reasoning", "summary": [], "encrypted_content": "s1"},
        {"type": "function_call", "call_id": "c1", "name": "sh", "arguments": "{\"n\":1}"},
        {"type": "function_call_output", "call_id": "c1", "output": "ok"},
    ]});
    let thoughts = vec![("s1".into(), Some(json!({"n": 1})))];
    assert_eq!(brought(Api::Responses, "/responses", &body), (thoughts.clone(), Vec::new()));
    body["input"][2]["id"] = "fc_1".into();
    assert_eq!(brought(Api::Responses, "/responses", &body), (thoughts, vec![json!({"n": 1})]));
}

#[test]
fn gemini_3_insists_since_the_users_latest_text_and_takes_its_own_stand_in() {
    let history = |seal: Value, last: Value| {
        json!({"contents": [
            {"role": "user", "parts": [{"text": "go"}]},
            {"role": "model", "parts": [{"functionCall": {"name": "sh", "args": {"n": 1}}, "thoughtSignature": seal}]},
            {"role": "user", "parts": [{"functionResponse": {"name": "sh", "response": {}}}]},
            last,
        ]})
    };
    let text_of = |role| json!({"role": role, "parts": [{"text": "so"}]});
    let demanded = |model: &str, body| {
        brought(Api::Gemini, &format!("/models/{model}:generateContent"), &body).1.len()
    };
    assert_eq!(demanded("gemini-3-pro", history(Value::Null, text_of("model"))), 1);
    assert_eq!(demanded("gemini-3-pro", history(Value::Null, text_of("user"))), 0);
    assert_eq!(demanded("gemini-2.5-pro", history(Value::Null, text_of("model"))), 0);
    let stand_in = json!("skip_thought_signature_validator");
    assert_eq!(demanded("gemini-3-pro", history(stand_in, text_of("model"))), 0);
}
