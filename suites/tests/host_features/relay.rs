//! The way to a real model and back, against providers of the tests' own on loopback.

use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use assert_cmd::assert::{Assert, OutputAssertExt};
use predicates::str::contains;
use runcert_harness::http::Request;
use runcert_harness::relay::{RelayReply, RelayRequest, Upstream};
use runcert_harness::wire::Api;
use rustls::crypto::ring;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::json;
use walkdir::WalkDir;

use crate::bench::{Bench, stdout};

pub const TESTS: &[crate::Test] = crate::tests![
    Nothing: the_real_key_goes_where_the_api_wants_it_and_the_made_up_one_nowhere,
    Nothing: a_base_url_that_takes_no_version_is_found_at_the_second_try,
    Nothing: a_passing_failure_is_tried_again_when_the_provider_says,
    Nothing: a_lasting_failure_a_redirect_or_a_wait_past_the_limit_is_not_tried_again,
    Namespaces: a_key_that_is_streamed_back_in_pieces_reaches_no_file_and_no_terminal,
    Namespaces: loopback_goes_through_no_proxy,
    Namespaces: ssl_cert_file_says_whom_to_trust,
];

const KEY: &str = "sk-Zq7XwLm9RtVb8NcKd5HfJg6YpWsT2uQx";
const MADE_UP: &str = "sk-made-up-5f1c9e7a3b2d";

/// Gives its answers in turn, and the last one from then on. An empty one drops the connection.
struct Provider {
    url: String,
    requests: mpsc::Receiver<String>,
}

fn answer(status: u16, headers: &str, body: &str) -> String {
    format!("HTTP/1.1 {status} \r\n{headers}content-length: {}\r\n\r\n{body}", body.len())
}

impl Provider {
    fn serve(tls: Option<Arc<ServerConfig>>, answers: &[String]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let scheme = if tls.is_some() { "https" } else { "http" };
        let url = format!("{scheme}://{}", listener.local_addr().unwrap());
        let (answers, (heard, requests)) = (answers.to_vec(), mpsc::channel());
        std::thread::spawn(move || {
            let answers = answers.iter().chain(answers.last().into_iter().cycle());
            for (socket, answer) in listener.incoming().flatten().zip(answers) {
                // A client that refuses the certificate breaks off.
                let _ = match tls.clone().map(|tls| ServerConnection::new(tls).unwrap()) {
                    Some(session) => exchange(StreamOwned::new(session, socket), answer, &heard),
                    None => exchange(socket, answer, &heard),
                };
            }
        });
        Self { url, requests }
    }

    fn heard(&self) -> Vec<String> {
        self.requests.try_iter().collect()
    }

    fn forward(&self, base: &str, target: &str, headers: &[(&str, &str)]) -> RelayReply {
        let request = Request {
            method: "POST".into(),
            target: target.replace('@', MADE_UP),
            headers: headers
                .iter()
                .map(|(name, value)| ((*name).into(), value.replace('@', MADE_UP)))
                .collect(),
            body: json!({"model": "mock", "note": MADE_UP}).to_string().into(),
            peer: ([127, 0, 0, 1], 1).into(),
            oversized: false,
            undecoded: None,
        };
        let upstream = Upstream::new(&format!("{}{base}", self.url), "real", Some(KEY.into()));
        let api = Api::of_route(request.path()).unwrap();
        upstream.unwrap().forward(RelayRequest::new(api, &request, MADE_UP)).unwrap()
    }

    fn run(&self, bench: &Bench, variables: &[(&str, &str)]) -> Assert {
        let mut command = bench.runcert();
        command.env("RUNCERT_MODEL_KEY", KEY).envs(variables.iter().copied());
        command.args(["run", "terminal-interaction", "--model=real", "--model-url", &self.url]);
        command.assert()
    }
}

fn exchange(
    stream: impl Read + Write,
    answer: &str,
    heard: &mpsc::Sender<String>,
) -> io::Result<()> {
    let (mut stream, mut request) = (BufReader::new(stream), String::new());
    while stream.read_line(&mut request)? > 2 {}
    let length = request.lines().find_map(|line| line.strip_prefix("content-length: "));
    let length = length.map_or(0, |length| length.parse().unwrap());
    stream.by_ref().take(length).read_to_string(&mut request)?;
    heard.send(request).map_err(io::Error::other)?;
    stream.get_mut().write_all(answer.as_bytes())?;
    stream.get_mut().flush()
}

fn the_real_key_goes_where_the_api_wants_it_and_the_made_up_one_nowhere() {
    let gemini = "/v1beta/models/mock:streamGenerateContent?key=@&alt=sse";
    let cases: [(_, _, &[_], _, _); 6] = [
        (
            "/api/paas/v4",
            "/v1/chat/completions",
            &[("authorization", "Bearer @"), ("x-own", "a@")],
            "/api/paas/v4/chat/completions",
            "authorization: Bearer",
        ),
        (
            "/v1beta/openai",
            "/v1/chat/completions?token=@",
            &[],
            "/v1beta/openai/chat/completions",
            "authorization: Bearer",
        ),
        ("", "/v1/responses", &[("api-key", "@")], "/v1/responses", "api-key:"),
        (
            "/anthropic",
            "/v1/messages?beta=true",
            &[("x-api-key", "other")],
            "/anthropic/v1/messages?beta=true",
            "x-api-key:",
        ),
        (
            "/v1",
            "/v1/messages",
            &[("authorization", "Bearer @")],
            "/v1/messages",
            "authorization: Bearer",
        ),
        ("", gemini, &[], "/v1beta/models/real:streamGenerateContent?alt=sse", "x-goog-api-key:"),
    ];
    let provider = Provider::serve(None, &[answer(200, "", "{}")]);
    for (base, target, headers, path, carrier) in cases {
        provider.forward(base, target, &[headers, &[("x-version", "7")]].concat());
        let [request] = &provider.heard()[..] else { panic!("{target} was not sent once") };
        assert!(request.starts_with(&format!("POST {path} HTTP")), "{request}");
        assert!(request.contains(&format!("\n{carrier} {KEY}\r\n")), "{request}");
        assert!(request.contains("\nx-version: 7\r\n") && request.contains(r#""model":"real""#));
        assert!(request.matches(KEY).count() == 1 && !request.contains(MADE_UP), "{request}");
    }
}

fn a_base_url_that_takes_no_version_is_found_at_the_second_try() {
    let provider = Provider::serve(None, &[answer(404, "", ""), answer(200, "", "{}")]);
    assert_eq!(provider.forward("/compat", "/v1/responses", &[]).status, 200);
    assert!(provider.heard()[1].starts_with("POST /compat/responses "));
}

fn a_passing_failure_is_tried_again_when_the_provider_says() {
    let busy = answer(429, "retry-after: 2\r\n", "");
    let provider =
        Provider::serve(None, &[busy, answer(503, "", ""), String::new(), answer(200, "", "{}")]);
    let began = Instant::now();
    assert_eq!(provider.forward("/v1", "/v1/responses", &[]).status, 200);
    assert!(began.elapsed() >= Duration::from_secs(2 + 1 + 2));
    assert_eq!(provider.heard().len(), 4);
}

fn a_lasting_failure_a_redirect_or_a_wait_past_the_limit_is_not_tried_again() {
    for (status, headers) in
        [(401, ""), (404, ""), (307, "location: /v2\r\n"), (429, "retry-after: 301\r\n")]
    {
        let provider = Provider::serve(None, &[answer(status, headers, "")]);
        assert_eq!(provider.forward("/v1", "/v1/responses", &[]).status, status);
        assert_eq!(provider.heard().len(), 1);
    }
}

fn a_key_that_is_streamed_back_in_pieces_reaches_no_file_and_no_terminal() {
    let bench = Bench::new();
    let event = |delta, finish: Option<&str>| {
        format!(
            "data: {}\n\n",
            json!({"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})
        )
    };
    let pieces =
        Vec::from_iter(KEY.as_bytes().chunks(5).map(|piece| str::from_utf8(piece).unwrap()));
    let deltas =
        pieces.iter().flat_map(|piece| [json!({"content": piece}), json!({"reasoning": "hm"})]);
    let body = deltas.map(|delta| event(delta, None)).collect::<String>()
        + &event(json!({}), Some("stop"));
    let provider =
        Provider::serve(None, &[answer(200, "content-type: text/event-stream\r\n", &body)]);
    let outcome = provider.run(&bench, &[]).code(3).stdout(contains("it said \"<real-key>\" when"));

    let files = WalkDir::new(bench.path("out")).into_iter().flatten();
    let saved = Vec::from_iter(files.filter_map(|file| fs::read_to_string(file.path()).ok()));
    assert!(saved.iter().any(|text| text.contains(r#""reasoning":"hm""#)));
    for text in saved.iter().chain([&stdout(&outcome)]) {
        assert_eq!(pieces.iter().find(|piece| text.contains(**piece)), None);
    }
}

fn loopback_goes_through_no_proxy() {
    let bench = Bench::new();
    let [provider, proxy] =
        ["the provider", "the proxy"].map(|who| Provider::serve(None, &[answer(403, "", who)]));
    let variables =
        ["ALL_PROXY", "HTTP_PROXY", "https_proxy"].map(|name| (name, proxy.url.as_str()));
    provider.run(&bench, &variables).code(3).stdout(contains("it answered 403: the provider"));
    assert_eq!(proxy.heard().len(), 0);
}

fn ssl_cert_file_says_whom_to_trust() {
    let bench = Bench::new();
    let pem = include_bytes!("tls/server.pem");
    let (chain, key) = (CertificateDer::from_pem_slice(pem), PrivateKeyDer::from_pem_slice(pem));
    #[expect(deprecated, reason = "it is the relay's own provider")]
    let tls = ServerConfig::builder_with_provider(ring::default_provider().into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![chain.unwrap()], key.unwrap());
    let provider = Provider::serve(Some(tls.unwrap().into()), &[answer(403, "", "over TLS")]);
    fs::write(bench.path("ours.pem"), include_bytes!("tls/authority.pem")).unwrap();
    fs::write(bench.path("empty.pem"), "").unwrap();

    provider.run(&bench, &[]).code(3).stdout(contains("UnknownIssuer"));
    for (file, cause) in [("empty.pem", "it holds no certificate"), ("absent.pem", "No such file")]
    {
        let refusal = format!("cannot use {file}, which SSL_CERT_FILE names: {cause}");
        provider.run(&bench, &[("SSL_CERT_FILE", file)]).code(2).stderr(contains(refusal));
    }
    assert_eq!(provider.heard().len(), 0);
    let trusted = provider.run(&bench, &[("SSL_CERT_FILE", "ours.pem")]);
    trusted.code(3).stdout(contains("it answered 403: over TLS"));
    assert!(provider.heard()[0].contains(KEY));
}
