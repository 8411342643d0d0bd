//! Routes, the calls that reach them and their answers.

use std::collections::BTreeMap;
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::http::Request;

crate::facts! {
    ProviderCall = "provider-call",
    ProviderAnswer = "provider-answer",
}

/// A method and a path, such as `Route("GET /v1/agents/{agent}")`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Route(pub &'static str);

/// A call arrived at the provider.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProviderCall {
    pub number: u32,
    pub method: String,
    pub path: String,
    /// The route that it matched, if any.
    pub route: Option<String>,
    /// The route's `{variables}` and the query's, decoded.
    pub parameters: BTreeMap<String, String>,
    /// A body that is not JSON stands here as a string.
    pub body: Value,
}

/// What the provider did about a call.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProviderAnswer {
    pub call: u32,
    /// The route's handler ran.
    pub acted: bool,
    pub delivery: Delivery,
    /// 0 when there was no answer to deliver.
    pub status: u16,
    /// Null for a stream.
    pub body: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Delivery {
    /// The handler's own answer was sent.
    True,
    /// What was sent, and recorded, was made up or edited.
    Falsified,
    /// It waited at a hold, and was sent only if that was opened.
    Held,
    /// Nothing was sent.
    Lost,
}

pub enum Answer {
    Json(u16, Value),
    /// A JSONL stream. The iterator may block until it has the next line.
    Lines(Box<dyn Iterator<Item = Value>>),
}

/// Changes an answer, or one line of it.
pub(super) type Edit = Arc<dyn Fn(&mut Value) + Send + Sync>;

impl Answer {
    pub fn ok(body: impl Serialize) -> Self {
        Self::Json(200, json!(body))
    }

    pub fn error(status: u16, code: &str) -> Self {
        Self::Json(status, error_body(code))
    }

    pub(super) fn edited(self, edit: Edit) -> Self {
        let apply = move |mut value| {
            edit(&mut value);
            value
        };
        match self {
            Self::Json(status, body) => Self::Json(status, apply(body)),
            Self::Lines(lines) => {
                Self::Lines(Box::new(lines.map(apply).filter(|line| !line.is_null())))
            }
        }
    }
}

pub(super) fn error_body(code: &str) -> Value {
    json!({ "error": { "code": code } })
}

impl ProviderCall {
    pub(super) fn new(number: u32, request: &Request) -> Self {
        let query = request.target.split_once('?').map_or("", |(_, query)| query);
        let pairs = query.split('&').filter_map(|pair| pair.split_once('='));
        let body = match serde_json::from_slice(&request.body) {
            Ok(body) => body,
            Err(_) if request.body.is_empty() => Value::Null,
            Err(_) => String::from_utf8_lossy(&request.body).into(),
        };
        Self {
            number,
            method: request.method.clone(),
            path: request.path().to_owned(),
            route: None,
            parameters: pairs.map(|(name, value)| (decode(name), decode(value))).collect(),
            body,
        }
    }

    /// Takes on the route and its variables, if it is this call's.
    pub(super) fn take_route(&mut self, Route(route): Route) -> bool {
        let asked = format!("{} {}", self.method, self.path);
        let mut variables = Vec::new();
        let mut segments = route.split('/').zip(asked.split('/'));
        let fits = route.split('/').count() == asked.split('/').count()
            && segments.all(|(pattern, segment)| match pattern.strip_prefix('{') {
                Some(name) => {
                    variables.push((name.trim_end_matches('}').to_owned(), decode(segment)));
                    true
                }
                None => pattern == segment,
            });
        if fits {
            self.parameters.extend(variables);
            self.route = Some(route.to_owned());
        }
        fits
    }

    pub fn is(&self, Route(route): Route) -> bool {
        self.route.as_deref() == Some(route)
    }

    /// Empty when the call has none of that name.
    pub fn parameter(&self, name: &str) -> &str {
        self.parameters.get(name).map_or("", String::as_str)
    }

    /// The body as the route's request type, or the answer that refuses it.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Answer> {
        T::deserialize(&self.body).map_err(|error| {
            let error = json!({ "code": "invalid_request", "message": error.to_string() });
            Answer::Json(400, json!({ "error": error }))
        })
    }
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}
