//! From the URL that a runner asked for to the provider's.

use ureq::http::Uri;

use super::KEY_BLANK;
use crate::wire::Api;

pub(super) struct BaseUrl(Uri);

impl BaseUrl {
    pub(super) fn parse(url: &str) -> Result<Self, &'static str> {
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
        Ok(Self(uri))
    }

    pub(super) fn uri(&self) -> &Uri {
        &self.0
    }

    /// Where `target` most likely is, and where else. Providers give their base URL with the API's
    /// version or without, and its path does not always show which.
    pub(super) fn urls_for(&self, api: Api, target: &str, model: &str) -> (String, Option<String>) {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let (mut before, route) = split_route(api, path, model);
        let is_key = |pair: &str| pair.contains(KEY_BLANK) || pair.starts_with("key=");
        let query =
            Vec::from_iter(query.split('&').filter(|pair| !pair.is_empty() && !is_key(pair)));
        let query = if query.is_empty() { String::new() } else { format!("?{}", query.join("&")) };
        let base = self.0.to_string();
        let url = |between: &[&str]| {
            [&[base.trim_end_matches('/')], between, &[&route]].concat().join("/") + &query
        };

        let mut own = self.0.path().split('/').filter(|segment| !segment.is_empty());
        if own.next_back().is_some_and(is_version) {
            let beyond = before.iter().rposition(|segment| is_version(segment));
            before.drain(..beyond.map_or(0, |at| at + 1));
            return (url(&[]), (!before.is_empty()).then(|| url(&before)));
        }
        if before.is_empty() {
            return (url(&[]), Some(url(&[if api == Api::Gemini { "v1beta" } else { "v1" }])));
        }
        // OpenAI's clients add no version to a base URL; Anthropic's and Google's do.
        match matches!(api, Api::ChatCompletions | Api::Responses) && own.any(is_version) {
            true => (url(&[]), Some(url(&before))),
            false => (url(&before), Some(url(&[]))),
        }
    }
}

/// The segments before the API's own route, and that route.
fn split_route<'a>(api: Api, path: &'a str, model: &str) -> (Vec<&'a str>, String) {
    let path = path.trim_end_matches('/');
    let (start, route) = match api {
        Api::ChatCompletions => ("/chat/", "chat/completions".to_owned()),
        Api::Responses => ("/responses", "responses".to_owned()),
        Api::Messages => ("/messages", "messages".to_owned()),
        Api::Gemini => {
            let (model, method) = (model.trim_start_matches("models/"), path.rsplit(':').next());
            ("/models/", format!("models/{model}:{}", method.unwrap_or_default()))
        }
    };
    // The real key goes with it, so the cell must not lead it out of the base URL with a `..`.
    let is_word = |segment: &&str| {
        segment.starts_with(|c: char| c.is_ascii_alphanumeric())
            && segment.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    };
    let before = path.rsplit_once(start).map_or("", |(before, _)| before);
    (before.split('/').filter(is_word).collect(), route)
}

/// Such as `v4` or `v1beta`.
fn is_version(segment: &str) -> bool {
    matches!(segment.as_bytes(), [b'v', b'0'..=b'9', ..])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn urls(base: &str, target: &str) -> String {
        let api = Api::of_route(target.split('?').next().unwrap()).unwrap();
        let base = BaseUrl::parse(&format!("https://a.test{base}")).unwrap();
        let (likely, other) = base.urls_for(api, target, "real");
        let all = Vec::from_iter([likely].into_iter().chain(other));
        all.join(" or ").replace("https://a.test", "")
    }

    #[test]
    fn the_base_url_keeps_its_own_path() {
        let (chat, gemini) = ("/v1/chat/completions", "/v1beta/models/mock:generateContent");
        let cases = [
            ("/api/paas/v4", chat, "/api/paas/v4/chat/completions"),
            ("/api/v1/", "/v1/responses", "/api/v1/responses"),
            ("/v1", "/chat/completions", "/v1/chat/completions"),
            ("/api/v1", "/api/v1/responses", "/api/v1/responses"),
            ("/v1", "/v1/x/responses", "/v1/responses or /v1/x/responses"),
            (
                "/v1beta/openai",
                chat,
                "/v1beta/openai/chat/completions or /v1beta/openai/v1/chat/completions",
            ),
            ("", chat, "/v1/chat/completions or /chat/completions"),
            ("/", "/responses", "/responses or /v1/responses"),
            ("/openai", "/v1/responses", "/openai/v1/responses or /openai/responses"),
            ("/anthropic", "/v1/messages", "/anthropic/v1/messages or /anthropic/messages"),
            ("/v1/gate", "/v1/messages", "/v1/gate/v1/messages or /v1/gate/messages"),
            ("/v1", "/v1/messages?beta=true", "/v1/messages?beta=true"),
            ("/v1", gemini, "/v1/models/real:generateContent"),
            ("", gemini, "/v1beta/models/real:generateContent or /models/real:generateContent"),
        ];
        for (base, target, due) in cases {
            assert_eq!(urls(base, target), due);
        }
    }

    #[test]
    fn no_key_and_no_way_out_of_the_base_is_passed_on() {
        let target = "/v1/<key>/../%2e%2e/responses?key=any&alt=sse&token=<key>";
        assert_eq!(urls("/v1", target), "/v1/responses?alt=sse");
    }
}
