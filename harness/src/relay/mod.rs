//! Carries a cell's model requests to a real model. It runs in runcert's own process, which alone
//! holds the real key: the cell sends no key at all, and gets a scrubbed reply.

mod address;
mod connection;
mod retry;
mod scrub;

use std::time::{Duration, Instant};
use std::{fmt, io, thread};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ureq::http::Response;

use crate::http::{BODY_LIMIT, Request};
use crate::leak::{Needle, Scanner};
use crate::wire::Api;
use address::BaseUrl;
use scrub::Scrubber;

/// How long a real model may take over one reply, with all retries.
pub const REPLY_LIMIT: Duration = Duration::from_secs(300);
/// Stands where the runner put its made-up key.
const KEY_BLANK: &str = "<key>";
/// These describe the runner's own connection, not the request.
const HOP_HEADERS: [&str; 11] = [
    "host",
    "connection",
    "content-length",
    "content-encoding",
    "accept-encoding",
    "transfer-encoding",
    "expect",
    "keep-alive",
    "proxy-authorization",
    "te",
    "upgrade",
];

#[derive(Debug, Serialize, Deserialize)]
pub struct RelayRequest {
    api: Api,
    target: String,
    headers: Vec<(String, String)>,
    body: String,
}

impl RelayRequest {
    /// `made_up_key` is the one that the runner was given.
    pub fn new(api: Api, request: &Request, made_up_key: &str) -> Self {
        let scanner = Scanner::new(&[Needle::secret("key", made_up_key)]);
        let headers =
            request.headers.iter().filter(|(name, _)| !HOP_HEADERS.contains(&name.as_str()));
        Self {
            api,
            target: scanner.redact(&request.target),
            headers: headers.map(|(name, value)| (name.clone(), scanner.redact(value))).collect(),
            body: scanner.redact(&String::from_utf8_lossy(&request.body)),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct RelayReply {
    pub status: u16,
    pub content_type: String,
    pub body: String,
}

#[derive(Debug, thiserror::Error)]
pub enum UpstreamError {
    #[error("--model-url: {0}")]
    Url(&'static str),
    #[error("the model's key has a character that no HTTP header can carry")]
    Key,
    #[error("cannot use {file}, which SSL_CERT_FILE names: {source}")]
    Certificates { file: String, source: io::Error },
}

/// The real model's address, name and key.
pub struct Upstream {
    base: BaseUrl,
    model: String,
    key: Option<String>,
    agent: ureq::Agent,
}

impl fmt::Debug for Upstream {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} at {}", self.model, self.base.uri())
    }
}

impl Upstream {
    /// The environment says which proxy to use, and which certificates to trust.
    pub fn new(url: &str, model: &str, key: Option<String>) -> Result<Self, UpstreamError> {
        let base = BaseUrl::parse(url).map_err(UpstreamError::Url)?;
        if key.iter().flat_map(|key| key.bytes()).any(|byte| !(b' '..=b'~').contains(&byte)) {
            return Err(UpstreamError::Key);
        }
        Ok(Self { agent: connection::agent_for(base.uri())?, base, model: model.to_owned(), key })
    }

    /// Whatever comes back, a reply or an error, has the key taken out.
    pub fn forward(&self, request: RelayRequest) -> Result<RelayReply, String> {
        let scrubber = self.key.as_deref().map(|key| Scrubber::new(key, &request.body));
        let scrub = |text: &str| scrubber.as_ref().map_or_else(|| text.into(), |by| by.scrub(text));
        let response = self.ask(&request).map_err(|error| scrub(&error.to_string()))?;
        let content_type = response.headers().get("content-type");
        let content_type = content_type.and_then(|value| value.to_str().ok()?.split(';').next());
        Ok(RelayReply {
            status: response.status().as_u16(),
            content_type: scrub(content_type.unwrap_or("application/json")),
            body: scrub(response.body()),
        })
    }

    fn ask(&self, request: &RelayRequest) -> Answer {
        let deadline = Instant::now() + REPLY_LIMIT;
        let mut body: Value = serde_json::from_str(&request.body).map_err(io::Error::from)?;
        if let Some(model) = body.get_mut("model") {
            *model = self.model.as_str().into();
        }
        let (headers, body) = (self.headers(request), body.to_string());
        let persist = |url: &str| {
            let mut tries = 0;
            loop {
                let answer = self.post(url, &headers, &body, deadline);
                tries += 1;
                let left = deadline.saturating_duration_since(Instant::now());
                match retry::pause_after(&answer, tries).filter(|pause| *pause < left) {
                    Some(pause) => thread::sleep(pause),
                    None => return answer,
                }
            }
        };
        let is_unknown = |answer: &Response<String>| matches!(answer.status().as_u16(), 404 | 405);
        let (likely, other) = self.base.urls_for(request.api, &request.target, &self.model);
        let first = persist(&likely)?;
        let second = other.filter(|_| is_unknown(&first)).map(|url| persist(&url)).transpose()?;
        Ok(second.filter(|second| !is_unknown(second)).unwrap_or(first))
    }

    /// The key goes in each of the API's own headers that the runner used, or else in its usual one.
    fn headers<'a>(&self, request: &'a RelayRequest) -> Vec<(&'a str, String)> {
        let for_keys = request.api.auth_headers();
        let given = request.headers.iter().map(|(name, value)| (name.as_str(), value.clone()));
        let (keyed, mut headers): (Vec<_>, Vec<_>) =
            given.partition(|(name, value)| for_keys.contains(name) || value.contains(KEY_BLANK));
        let Some(key) = &self.key else { return headers };
        let used = keyed.iter().filter(|(_, value)| value.contains(KEY_BLANK));
        let used = Vec::from_iter(used.map(|(name, _)| *name));
        let mut names = Vec::from_iter(for_keys.iter().filter(|name| used.contains(name)));
        names.extend(for_keys.first().filter(|_| names.is_empty()));
        headers.extend(names.into_iter().map(|name| match *name {
            "authorization" => (*name, format!("Bearer {key}")),
            _ => (*name, key.clone()),
        }));
        headers
    }

    fn post(&self, url: &str, headers: &[(&str, String)], body: &str, deadline: Instant) -> Answer {
        let left = deadline.saturating_duration_since(Instant::now());
        let post = self.agent.post(url).config().timeout_global(Some(left)).build();
        let post = headers.iter().fold(post, |post, (name, value)| post.header(*name, value));
        let (head, body) = post.send(body)?.into_parts();
        let body = body.into_with_config().limit(BODY_LIMIT as u64).read_to_vec()?;
        Ok(Response::from_parts(head, String::from_utf8_lossy(&body).into_owned()))
    }
}

/// What one request came to, with the key still in it.
type Answer = Result<Response<String>, ureq::Error>;
