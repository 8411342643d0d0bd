//! What a request lets the model reply.

use super::*;
use Api::{ChatCompletions, Gemini, Messages, Responses};

fn offer(api: Api, choice: Value) -> Offer {
    let tools = json!([{"name": "sh"}, {"name": "title"}]);
    let body = match api {
        ChatCompletions => {
            json!({"model": "m", "messages": [], "tool_choice": choice, "tools": [{"function": tools[0]}, {"function": tools[1]}]})
        }
        Gemini => {
            json!({"contents": [], "tools": [{"functionDeclarations": tools}], "toolConfig": {"functionCallingConfig": choice}})
        }
        _ => {
            json!({"model": "m", "messages": [], "input": [], "tools": tools, "tool_choice": choice})
        }
    };
    turn(api, route(api), &body).offer
}

#[test]
fn a_tool_choice_narrows_what_may_be_called() {
    let title = json!({"type": "function", "function": {"name": "title"}});
    let allowed = json!({"mode": "auto", "tools": [title]});
    for (api, choice, callable, must_call) in [
        (ChatCompletions, json!(null), "sh title", false),
        (ChatCompletions, json!("auto"), "sh title", false),
        (ChatCompletions, json!("none"), "", false),
        (ChatCompletions, json!("required"), "sh title", true),
        (ChatCompletions, title, "title", true),
        (
            ChatCompletions,
            json!({"type": "allowed_tools", "allowed_tools": allowed}),
            "title",
            false,
        ),
        (Responses, json!("none"), "", false),
        (Responses, json!({"type": "function", "name": "title"}), "title", true),
        (Responses, json!({"type": "web_search"}), "", true),
        (
            Responses,
            json!({"type": "allowed_tools", "mode": "required", "tools": [{"name": "sh"}]}),
            "sh",
            true,
        ),
        (Messages, json!({"type": "auto"}), "sh title", false),
        (Messages, json!({"type": "none"}), "", false),
        (Messages, json!({"type": "any"}), "sh title", true),
        (Messages, json!({"type": "tool", "name": "title"}), "title", true),
        (Gemini, json!({"mode": "AUTO", "allowedFunctionNames": []}), "sh title", false),
        (Gemini, json!({"mode": "NONE"}), "", false),
        (Gemini, json!({"mode": "ANY", "allowedFunctionNames": ["title"]}), "title", true),
    ] {
        let offer = offer(api, choice.clone());
        let names = Vec::from_iter(offer.callable().map(|tool| tool.name.as_str())).join(" ");
        assert_eq!((&*names, offer.must_call), (callable, must_call), "{api:?}: {choice}");
        let calls = offer.least_reply("ok").has_calls();
        assert_eq!(calls, must_call && !callable.is_empty(), "{api:?}: {choice}");
    }
}

#[test]
fn demanded_json_has_what_its_schema_requires() {
    let least = |schema| Offer { format: Some(schema), ..Offer::default() }.least_reply("ok");
    assert_eq!(least(Value::Null), Reply::text("{}"));
    let schema = json!({
        "type": "OBJECT", "required": ["a", "b", "c", "d", "e"], "$defs": {"flag": {"type": "boolean"}},
        "properties": {
            "a": {"type": ["string", "null"]}, "b": {"enum": ["x", "y"]}, "c": {"type": "integer", "minimum": 3},
            "d": {"type": "array", "minItems": 1, "items": {"$ref": "#/$defs/flag"}},
            "e": {"anyOf": [{"type": "array"}]}, "optional": {"type": "string"},
        },
    });
    assert_eq!(least(schema), Reply::text(r#"{"a":"ok","b":"x","c":3,"d":[false],"e":[]}"#));
    let score = |schema| least(json!({"required": ["a"], "properties": {"a": schema}}));
    assert_eq!(score(json!({"type": "number"})), Reply::text(r#"{"a":0}"#));
    assert_eq!(
        score(json!({"type": "number", "exclusiveMinimum": 0})),
        Reply::text(r#"{"a":0.01}"#)
    );
    let endless = json!({"required": vec!["a"; 1000], "properties": {"a": {"$ref": "#"}}});
    assert_eq!(least(endless), Reply::text(r#"{"a":null}"#));
}
