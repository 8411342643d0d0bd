use std::io::{self, Read};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::json;

use super::*;

const COUNT: Route = Route("GET /count/{name}");
const LINES: Route = Route("GET /lines");

/// A provider, and how often its `COUNT` route has acted.
fn provider() -> (Provider, Arc<AtomicU32>) {
    let provider = Provider::start(Recorder::new(io::sink(), Instant::now())).unwrap();
    let effects = Arc::new(AtomicU32::new(0));
    let counted = Arc::clone(&effects);
    provider.route(COUNT, move |call| {
        counted.fetch_add(1, SeqCst);
        Answer::ok(&call.parameters)
    });
    provider.route(LINES, |_| Answer::Lines(Box::new((1000..1003).map(|line| json!(line)))));
    (provider, effects)
}

/// As much of the body as arrives.
fn get(provider: &Provider, path: &str) -> Result<String, ureq::Error> {
    let request = ureq::get(provider.url() + path).config().proxy(None).build();
    let mut body = Vec::new();
    let _ = request.call()?.into_body().into_reader().read_to_end(&mut body);
    Ok(String::from_utf8(body).unwrap())
}

#[test]
fn a_route_gets_its_variables_and_the_query_decoded() {
    let (provider, _) = provider();
    assert_eq!(get(&provider, "/count/a%2Fb?c=d%26").unwrap(), r#"{"c":"d&","name":"a/b"}"#);
    assert!(matches!(get(&provider, "/count/a/b"), Err(ureq::Error::StatusCode(404))));
}

#[test]
fn only_a_lost_reply_has_had_its_effect() {
    for (fault, due) in [(Fault::LoseRequest, 0), (Fault::fail(500, ""), 0), (Fault::LoseReply, 1)]
    {
        let (provider, effects) = provider();
        provider.inject(Rule::once(COUNT, fault));
        assert!(get(&provider, "/count/a").is_err());
        assert_eq!(effects.load(SeqCst), due);
        assert!(get(&provider, "/count/a").is_ok());
    }
}

#[test]
fn a_call_is_held_on_its_side_of_the_effect() {
    for (side, due) in [(Side::Before, 0), (Side::After, 1)] {
        let (provider, effects) = provider();
        let hold = provider.hold(COUNT, side);
        thread::scope(|scope| {
            let call = scope.spawn(|| get(&provider, "/count/a"));
            assert!(hold.reached_within(Duration::from_secs(60)));
            hold.cut();
            assert!(call.join().unwrap().is_err());
        });
        assert_eq!(effects.load(SeqCst), due);
    }
}

#[test]
fn a_stream_breaks_within_a_line_until_it_is_healed() {
    let (provider, _) = provider();
    provider.inject(Rule::always(LINES, Fault::BreakAfter(1)));
    assert_eq!(get(&provider, "/lines").unwrap(), "1000\n10");
    provider.heal();
    assert_eq!(get(&provider, "/lines").unwrap(), "1000\n1001\n1002\n");
}
