//! The ways in which a provider fails, each in the words and the form that its API has for it.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Api, Finish, Part, Reply};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Fault {
    BadRequest,
    Unauthorized,
    RateLimited {
        retry_after_s: Option<u32>,
    },
    Internal,
    Overloaded,
    /// The reply begins well, and an error takes the place of its end.
    ErrorInStream,
    ContextOverflow,
    /// A whole reply with no text and no call.
    Empty,
}

impl Fault {
    pub fn reply(self, api: Api, is_streaming: bool) -> Reply {
        let reply = Reply::error(self.status(api), self.message(api));
        let in_stream = |reply| match is_streaming {
            true => Reply { status: 200, finish: Finish::Failed, ..reply },
            false => reply,
        };
        match self {
            Self::Empty => Reply::default(),
            Self::RateLimited { retry_after_s: Some(seconds) } => {
                Reply { headers: [("retry-after".into(), seconds.to_string())].into(), ..reply }
            }
            Self::ErrorInStream if is_streaming => {
                in_stream(Reply { parts: vec![Part::Text("Next, I".into())], ..reply })
            }
            Self::ContextOverflow => {
                let reply = Reply { code: Some("context_length_exceeded".into()), ..reply };
                if api == Api::Responses { in_stream(reply) } else { reply }
            }
            _ => reply,
        }
    }

    fn status(self, api: Api) -> u16 {
        match self {
            Self::Empty => 200,
            Self::BadRequest | Self::ContextOverflow => 400,
            Self::Unauthorized => 401,
            Self::RateLimited { .. } => 429,
            Self::Overloaded | Self::ErrorInStream if api == Api::Messages => 529,
            Self::Overloaded => 503,
            Self::Internal | Self::ErrorInStream => 500,
        }
    }

    /// Runners tell an overflow or an overload by these very words.
    fn message(self, api: Api) -> &'static str {
        use Api::{ChatCompletions, Gemini, Messages, Responses};
        match (self, api) {
            (Self::Empty, _) => "",
            (Self::BadRequest, Gemini) => "Request contains an invalid argument.",
            (Self::BadRequest, Messages) => "metadata.origin: Extra inputs are not permitted",
            (Self::BadRequest, _) => "Unknown parameter: 'metadata.origin'.",
            (Self::Unauthorized, Gemini) => "Request had invalid authentication credentials.",
            (Self::Unauthorized, Messages) => "invalid x-api-key",
            (Self::Unauthorized, _) => "Incorrect API key provided.",
            (Self::RateLimited { .. }, Gemini) => "Resource has been exhausted (e.g. check quota).",
            (Self::RateLimited { .. }, Messages) => {
                "This request would exceed the rate limit for your organization of 50 requests per minute."
            }
            (Self::RateLimited { .. }, _) => "Rate limit reached for requests",
            (Self::Overloaded | Self::ErrorInStream, Messages) => "Overloaded",
            (Self::Overloaded, Gemini) => "The model is overloaded. Please try again later.",
            (Self::Overloaded, _) => "The engine is currently overloaded, please try again later",
            (Self::Internal | Self::ErrorInStream, Gemini) => "An internal error has occurred.",
            (Self::Internal, Messages) => "Internal server error",
            (Self::Internal | Self::ErrorInStream, _) => {
                "The server had an error while processing your request. Sorry about that!"
            }
            (Self::ContextOverflow, ChatCompletions) => {
                "This model's maximum context length is 128000 tokens. However, your messages \
                 resulted in 131072 tokens. Please reduce the length of the messages."
            }
            (Self::ContextOverflow, Responses) => {
                "Your input exceeds the context window of this model. Please adjust your input and try again."
            }
            (Self::ContextOverflow, Messages) => {
                "prompt is too long: 204800 tokens > 200000 maximum"
            }
            (Self::ContextOverflow, Gemini) => {
                "The input token count (1072000) exceeds the maximum number of tokens allowed (1048576)."
            }
        }
    }
}

impl std::fmt::Display for Fault {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(match self {
            Self::BadRequest => "HTTP 400",
            Self::Unauthorized => "HTTP 401",
            Self::RateLimited { .. } => "HTTP 429",
            Self::Internal => "HTTP 500",
            Self::Overloaded => "an overload",
            Self::ErrorInStream => "an error in the stream",
            Self::ContextOverflow => "a context overflow",
            Self::Empty => "an empty reply",
        })
    }
}

/// The body of a reply's error, or its event in a stream.
pub(super) fn body(api: Api, reply: &Reply) -> Value {
    let status = if reply.status == 200 { Fault::ErrorInStream.status(api) } else { reply.status };
    let mut body = api.dialect().error(status, &reply.message);
    match (api, &reply.code, reply.headers.get("retry-after")) {
        (Api::ChatCompletions | Api::Responses, Some(code), _) => {
            body["error"]["code"] = code.as_str().into();
        }
        (Api::Gemini, _, Some(seconds)) => {
            let kind = "type.googleapis.com/google.rpc.RetryInfo";
            body["error"]["details"] =
                json!([{"@type": kind, "retryDelay": format!("{seconds}s")}]);
        }
        _ => {}
    }
    body
}
