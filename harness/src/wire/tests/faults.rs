//! A provider's failures, by the marks that runners know them by.

use super::*;

fn sent(api: Api, streaming: bool, fault: Fault) -> (u16, String) {
    let response = api.reply(&asking(streaming), &fault.reply(api, streaming));
    (response.status, String::from_utf8(response.chunks.concat()).unwrap())
}

fn error(api: Api, fault: Fault) -> (u16, Value) {
    let (status, body) = sent(api, false, fault);
    (status, serde_json::from_str::<Value>(&body).unwrap()["error"].take())
}

#[test]
fn an_overflow_has_the_code_or_the_words_of_its_api() {
    for (api, key, mark) in [
        (Api::ChatCompletions, "code", "context_length_exceeded"),
        (Api::Responses, "code", "context_length_exceeded"),
        (Api::Messages, "message", "prompt is too long: "),
        (Api::Gemini, "message", "exceeds the maximum number of tokens"),
    ] {
        let (status, error) = error(api, Fault::ContextOverflow);
        assert!(status == 400 && error[key].as_str().unwrap().contains(mark), "{api:?}: {error}");
    }
    let (status, stream) = sent(Api::Responses, true, Fault::ContextOverflow);
    let last = sse::read(&stream).unwrap().pop().unwrap();
    assert_eq!((status, &last["type"]), (200, &json!("response.failed")));
    assert_eq!(last["response"]["error"]["code"], "context_length_exceeded");
}

#[test]
fn an_overload_is_529_for_anthropic_alone() {
    assert_eq!(Api::ALL.map(|api| error(api, Fault::Overloaded).0), [503, 503, 529, 503]);
    assert_eq!(error(Api::Messages, Fault::Overloaded).1["type"], "overloaded_error");
}

#[test]
fn gemini_gives_its_pause_in_the_body_too() {
    let limited = Fault::RateLimited { retry_after_s: Some(7) };
    assert_eq!(error(Api::Gemini, limited).1["details"][0]["retryDelay"], "7s");
    for api in Api::ALL {
        assert_eq!(limited.reply(api, true).headers["retry-after"], "7");
    }
}

#[test]
fn an_error_in_a_stream_follows_a_text_and_takes_the_place_of_the_end() {
    let ends = ["[DONE]", "response.completed", "message_stop", "finishReason"];
    for (api, end) in Api::ALL.into_iter().zip(ends) {
        let (status, stream) = sent(api, true, Fault::ErrorInStream);
        let (_, rest) = stream.split_once("Next, I").unwrap();
        assert!(status == 200 && rest.contains("\"error\"") && !rest.contains(end), "{stream}");
        assert!(sent(api, false, Fault::ErrorInStream).0 >= 500, "{api:?}");
    }
}
