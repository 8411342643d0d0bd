//! Carries a cell's model requests to a real model. It runs in runcert's own process, which alone
//! holds the real key: the cell sends a blank where the key goes, and gets a scrubbed reply.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ureq::http::Uri;

use crate::http::{BODY_LIMIT, Request};
use crate::leak::{Needle, Scanner};
use crate::wire::Api;

/// How long a real model may take over one reply.
pub const REPLY_LIMIT: Duration = Duration::from_secs(300);
const KEY_BLANK: &str = "<key>";
/// These describe the runner's own connection, not the request.
const HOP_HEADERS: [&str; 6] = [
    "host",
    "connection",
    "content-length",
    "content-encoding",
    "accept-encoding",
    "transfer-encoding",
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
        let headers =
            request.headers.iter().filter(|(name, _)| !HOP_HEADERS.contains(&name.as_str()));
        let headers =
            headers.map(|(name, value)| (name.clone(), value.replace(made_up_key, KEY_BLANK)));
        let body = String::from_utf8_lossy(&request.body).into_owned();
        Self { api, target: request.target.clone(), headers: headers.collect(), body }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct RelayReply {
    pub status: u16,
    pub content_type: String,
    pub body: String,
}

/// The real model's address, name and key.
pub struct Upstream {
    base: String,
    model: String,
    key: Option<String>,
}

impl fmt::Debug for Upstream {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} at {}", self.model, self.base)
    }
}

impl Upstream {
    pub fn new(url: &str, model: &str, key: Option<String>) -> Result<Self, &'static str> {
        let uri: Uri = url.parse().map_err(|_| "it is not a URL")?;
        if !matches!(uri.scheme_str(), Some("http" | "https")) {
            return Err("it must begin with http:// or https://");
        }
        // The URL is shown in reports, as part of the command that repeats a scenario.
        if uri.query().is_some()
            || uri.authority().is_some_and(|authority| authority.as_str().contains('@'))
        {
            return Err("it must hold no query and no credentials");
        }
        Ok(Self { base: url.trim_end_matches('/').to_owned(), model: model.to_owned(), key })
    }

    /// Whatever comes back, a reply or an error, has the key taken out.
    pub fn forward(&self, request: RelayRequest) -> Result<RelayReply, String> {
        let needles: Vec<Needle> =
            self.key.iter().map(|key| Needle::secret("real-key", key)).collect();
        let scanner = Scanner::new(&needles);
        let RelayReply { status, content_type, body } =
            self.post(request).map_err(|error| scanner.redact(&error.to_string()))?;
        Ok(RelayReply {
            status,
            content_type: scanner.redact(&content_type),
            body: scanner.redact(&body),
        })
    }

    fn post(
        &self,
        RelayRequest { api, target, headers, body }: RelayRequest,
    ) -> Result<RelayReply, ureq::Error> {
        // A redirect could carry the key to another host.
        let config = ureq::Agent::config_builder().http_status_as_error(false).max_redirects(0);
        let mut post =
            config.timeout_global(Some(REPLY_LIMIT)).build().new_agent().post(self.url(&target));
        for (name, value) in headers {
            match (api.auth_headers().contains(&name.as_str()), &self.key) {
                (true, Some(key)) => post = post.header(name, value.replace(KEY_BLANK, key)),
                (true, None) => {}
                (false, _) => post = post.header(name, value),
            }
        }
        let mut body: Value = serde_json::from_str(&body).map_err(std::io::Error::from)?;
        if let Some(model) = body.get_mut("model") {
            *model = self.model.as_str().into();
        }
        let mut response = post.send(body.to_string())?;
        let content_type = response.body().mime_type().unwrap_or("application/json").to_owned();
        let body = response
            .body_mut()
            .with_config()
            .limit(BODY_LIMIT as u64)
            .lossy_utf8(true)
            .read_to_string()?;
        Ok(RelayReply { status: response.status().as_u16(), content_type, body })
    }

    /// Providers give their base URL with its version, such as `/v1`, or without.
    fn url(&self, target: &str) -> String {
        let version = target[1..].split('/').next().unwrap_or_default();
        let base = self.base.strip_suffix(&format!("/{version}")).unwrap_or(&self.base);
        // One API names the model in the path: `/models/NAME:method`.
        match target
            .split_once("/models/")
            .and_then(|(before, rest)| Some((before, rest.split_once(':')?.1)))
        {
            Some((before, method)) => format!("{base}{before}/models/{}:{method}", self.model),
            None => format!("{base}{target}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Upstream;

    #[test]
    fn the_base_url_may_hold_the_version_or_not() {
        let url = |base, target| Upstream::new(base, "real", None).unwrap().url(target);
        assert_eq!(
            url("https://a.test/api/v1/", "/v1/responses"),
            "https://a.test/api/v1/responses"
        );
        assert_eq!(
            url("https://a.test", "/v1/messages?beta=true"),
            "https://a.test/v1/messages?beta=true"
        );
        assert_eq!(
            url("http://a.test", "/v1beta/models/mock:stream?alt=sse"),
            "http://a.test/v1beta/models/real:stream?alt=sse"
        );
    }
}
