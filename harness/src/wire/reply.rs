//! What the model says next, and how that arrives, free of any one API's shape.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;

use super::delivery::{Delivery, Framing, Point};
use crate::http::check_header;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
// `remote` leaves the traits to the impls below, which check what was read.
#[serde(remote = "Self", default, deny_unknown_fields)]
pub struct Reply {
    pub parts: Vec<Part>,
    pub finish: Finish,
    pub usage: Usage,
    /// With any but 200, the body is the API's error around `message`.
    pub status: u16,
    pub message: String,
    /// The error's code, in the APIs that have those.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    pub headers: BTreeMap<String, String>,
    pub framing: BTreeSet<Framing>,
    pub delivery: Delivery,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Part {
    Text(String),
    /// `arguments` is the text that the model wrote, which need not be JSON.
    Call {
        id: String,
        name: String,
        arguments: String,
    },
    /// With no `text`, all of it is in the seal.
    Reasoning {
        text: Option<String>,
        seal: String,
    },
}

/// Why the model stopped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Finish {
    /// It has answered, or waits for the results of its calls.
    #[default]
    Complete,
    TokenLimit,
    Filtered,
    /// The API's error around `message` ends the stream.
    Failed,
}

/// The tokens that a reply reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Usage {
    pub input: u32,
    pub output: u32,
}

impl Default for Usage {
    /// Small, so that no runner starts to compact its history.
    fn default() -> Self {
        Self { input: 100, output: 10 }
    }
}

impl Usage {
    pub(super) fn total(self) -> u64 {
        u64::from(self.input) + u64::from(self.output)
    }
}

impl Default for Reply {
    fn default() -> Self {
        Self {
            parts: Vec::new(),
            finish: Finish::default(),
            usage: Usage::default(),
            status: 200,
            message: String::new(),
            code: None,
            headers: BTreeMap::new(),
            framing: BTreeSet::new(),
            delivery: Delivery::default(),
        }
    }
}

impl Reply {
    pub fn text(text: impl Into<String>) -> Self {
        Self { parts: vec![Part::Text(text.into())], ..Self::default() }
    }

    pub fn call(id: &str, name: &str, arguments: &Value) -> Self {
        // A tool may take free text.
        let arguments = arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned);
        let call = Part::Call { id: id.into(), name: name.into(), arguments };
        Self { parts: vec![call], ..Self::default() }
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self { status, message: message.into(), ..Self::default() }
    }

    /// In a stream every part arrives whole, and the reply's end never does.
    pub fn stalled_before_its_end(self) -> Self {
        Self { delivery: Delivery::Stalled(Point::BeforeClosing), ..self }
    }

    pub(super) fn has_calls(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::Call { .. }))
    }

    /// A call's arguments as the events of a stream hold them.
    pub(super) fn pieces_of(&self, arguments: &str) -> Vec<String> {
        if !self.framing.contains(&Framing::Pieces) {
            return vec![arguments.to_owned()];
        }
        let characters = Vec::from_iter(arguments.chars());
        [String::new()].into_iter().chain(characters.chunks(3).map(String::from_iter)).collect()
    }

    /// Refuses what would not reach the runner as it was written.
    fn check(&self) -> Result<(), String> {
        match self.status {
            200 if !self.message.is_empty() && self.finish != Finish::Failed => {
                Err("`message` is an error's, and needs a `status` from 400 to 599".into())
            }
            400..=599 if !self.parts.is_empty() => Err(format!(
                "status {} is an error, which has a `message` and no `parts`",
                self.status
            )),
            200 | 400..=599 => {
                self.headers.iter().try_for_each(|(name, value)| check_header(name, value))
            }
            status => Err(format!("status {status} is neither 200 nor from 400 to 599")),
        }
    }
}

impl Serialize for Reply {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Reply {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let reply = Self::deserialize(deserializer)?;
        reply.check().map_err(de::Error::custom)?;
        Ok(reply)
    }
}
