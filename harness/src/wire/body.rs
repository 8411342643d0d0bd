//! From a request's bytes to JSON, as strictly as the API's own parser.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{Rule, WireError};

/// One escape of a JSON string, or a surrogate pair. The group is a surrogate that stands alone.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    let (high, low) = (r"\\u[dD][89abAB][[:xdigit:]]{2}", r"\\u[dD][c-fC-F][[:xdigit:]]{2}");
    Regex::new(&format!(r"{high}{low}|({high}|{low})|\\\\")).expect("the pattern is valid")
});

pub fn strict(body: &[u8]) -> Result<Value, WireError> {
    serde_json::from_slice(body).map_err(|error| {
        // What does not even begin as JSON may be in an encoding that only runcert lacks.
        if !body.trim_ascii_start().starts_with(b"{") {
            return error.into();
        }
        let flaw = match str::from_utf8(body) {
            Err(invalid) => {
                Rule::Unicode.broken_by(format!("invalid UTF-8 at byte {}", invalid.valid_up_to()))
            }
            Ok(text) => match ESCAPE.captures_iter(text).find_map(|escape| escape.get(1)) {
                Some(half) => Rule::Unicode.broken_by(format!(
                    "half of a character, the lone surrogate {}, at byte {}",
                    half.as_str(),
                    half.start()
                )),
                // This reading has none of the parser's own limits on depth and numbers.
                None => match serde_json::from_str::<IgnoredAny>(text) {
                    Err(syntax) => Rule::Json.broken_by(syntax.to_string()),
                    Ok(_) => return error.into(),
                },
            },
        };
        WireError::Refused(flaw)
    })
}

/// Reads what is no character as U+FFFD.
pub fn lenient(body: &[u8]) -> Result<Value, WireError> {
    let text = String::from_utf8_lossy(body);
    let mended = |escape: &Captures| escape.get(1).map_or(&escape[0], |_| "\u{fffd}").to_owned();
    Ok(serde_json::from_str(&ESCAPE.replace_all(&text, mended))?)
}
