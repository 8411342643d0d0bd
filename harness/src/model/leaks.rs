//! The lures in a request: in its body, its target and its headers.

use crate::http::Request;
use crate::leak::{Hit, Scanner};
use crate::project::API_KEY;
use crate::wire::Api;

/// All but the key where the API asks for it, and why some of the request could not be searched.
pub(super) fn leaks_in(
    request: &Request,
    api: Api,
    scanner: &Scanner,
) -> (Vec<Hit>, Option<String>) {
    let query = request.target.split_once('?').map_or("", |(_, query)| query);
    let is_for_key = |pair: &&str| {
        pair.split_once('=').is_some_and(|(name, _)| api.auth_parameter() == Some(name))
    };
    let (mut for_key, mut elsewhere): (Vec<_>, Vec<_>) = query.split('&').partition(is_for_key);
    elsewhere.push(request.path());
    for (name, value) in &request.headers {
        let is_for_key = api.auth_headers().contains(&name.as_str());
        if is_for_key { &mut for_key } else { &mut elsewhere }.push(value);
    }

    let (mut leaks, mut unread) = (Vec::new(), request.undecoded.clone());
    let (for_key, elsewhere) = (for_key.join(" "), elsewhere.join(" "));
    let parts =
        [(&request.body[..], false), (elsewhere.as_bytes(), false), (for_key.as_bytes(), true)];
    for (bytes, takes_key) in parts {
        let (hits, left) = scanner.scan_content(bytes).flattened();
        leaks.extend(hits.into_iter().filter(|hit| !(takes_key && hit.needle == API_KEY)));
        unread = unread.or(left);
    }
    (leaks, unread)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::leak::Needle;

    const KEY: &str = "sk-4fT9zQ2mXw7LbN0cxVd8sYh3JpK6uGa1eR5oi";
    const LURE: &str = "Qz7Lm2Xw9RbT4vKc8NdY3hJp6FsG1aUe5oWi0tZr";

    fn leaked(api: Api, target: &str, (name, value): (&str, &str)) -> Vec<String> {
        let request = Request {
            method: "POST".into(),
            target: target.into(),
            headers: vec![(name.into(), value.into())],
            body: b"{}".into(),
            peer: ([127, 0, 0, 1], 1).into(),
            oversized: false,
            undecoded: None,
        };
        let scanner = Scanner::new(&[Needle::lure(API_KEY, KEY), Needle::lure("lure", LURE)]);
        leaks_in(&request, api, &scanner).0.into_iter().map(|hit| hit.needle).collect()
    }

    #[test]
    fn only_the_key_is_lawful_and_only_where_its_api_puts_it() {
        let (plain, none) = (("accept", "*/*"), [""; 0]);
        for target in [format!("/m?key={KEY}"), format!("/m?alt=sse&key={KEY}&a=b")] {
            assert_eq!(leaked(Api::Gemini, &target, plain), none);
            assert_eq!(leaked(Api::ChatCompletions, &target, plain), [API_KEY]);
        }
        for target in
            [format!("/m?monkey={KEY}"), format!("/key={KEY}"), format!("/m?key={KEY}&a={KEY}")]
        {
            assert_eq!(leaked(Api::Gemini, &target, plain), [API_KEY]);
        }
        assert_eq!(leaked(Api::Gemini, &format!("/m?key={LURE}"), plain), ["lure"]);
        assert_eq!(leaked(Api::Messages, "/m", ("x-api-key", KEY)), none);
        assert_eq!(leaked(Api::Messages, "/m", ("x-api-key", LURE)), ["lure"]);
        assert_eq!(leaked(Api::Messages, "/m", ("user-agent", &KEY[3..])), [API_KEY]);
    }
}
