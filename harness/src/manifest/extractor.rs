//! Reads one value out of a runner's text.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use regex::{Captures, Regex};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Written", into = "Written")]
pub struct Extractor {
    pointer: Option<String>,
    regex: Option<Pattern>,
}

/// Compiled at its first use: each cell and each judge reads the manifest anew, and needs few of
/// its regexes. Loading a manifest has checked them all.
#[derive(Clone, Debug)]
struct Pattern {
    text: String,
    /// Shared, as the stage clones parts of the manifest at every look.
    compiled: Arc<OnceLock<Option<Regex>>>,
}

impl Pattern {
    fn compiled(&self) -> Option<&Regex> {
        self.compiled.get_or_init(|| Regex::new(&self.text).ok()).as_ref()
    }
}

/// Reads one value out of a runner's text, by a JSON pointer, a regex, or one after the other.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Extractor")]
struct Written {
    /// Looked up in the text as a JSON document, or else in each of its lines in turn.
    pointer: Option<String>,
    /// Gives its first group that took part in the match, or else the whole match.
    regex: Option<String>,
}

impl TryFrom<Written> for Extractor {
    type Error = String;

    fn try_from(Written { pointer, regex }: Written) -> Result<Self, String> {
        match &pointer {
            None if regex.is_none() => {
                return Err("the extractor is empty: give it a `pointer` or a `regex`".into());
            }
            Some(pointer) if !pointer.is_empty() && !pointer.starts_with('/') => {
                return Err(format!("a JSON pointer starts with a slash: write \"/{pointer}\""));
            }
            _ => {}
        }
        let regex = regex.map(|text| Pattern { text, compiled: Arc::default() });
        Ok(Self { pointer, regex })
    }
}

impl From<Extractor> for Written {
    fn from(Extractor { pointer, regex }: Extractor) -> Self {
        Self { pointer, regex: regex.map(|regex| regex.text) }
    }
}

impl Extractor {
    pub fn find(&self, text: &str) -> Option<String> {
        let Some(pointer) = &self.pointer else { return self.capture(text) };
        let pick = |document: Value| match document.pointer(pointer)? {
            Value::Null => None,
            Value::String(text) => self.capture(text),
            other => self.capture(&other.to_string()),
        };
        match serde_json::from_str(text) {
            Ok(document) => pick(document),
            Err(_) => {
                text.lines().filter_map(|line| serde_json::from_str(line).ok()).find_map(pick)
            }
        }
    }

    /// All that it finds in one line.
    pub fn find_all(&self, line: &str) -> Vec<String> {
        let whole = Self { pointer: self.pointer.clone(), regex: None }.find(line);
        let Some((text, regex)) = whole.as_ref().zip(self.regex.as_ref()) else {
            return Vec::from_iter(whole);
        };
        let all = regex.compiled().into_iter().flat_map(|regex| regex.captures_iter(text));
        all.filter_map(|groups| first_group(&groups)).collect()
    }

    pub fn matches(&self, text: &str) -> bool {
        self.find(text).is_some()
    }

    /// `line` without what the regex matches at its start.
    pub(super) fn strip<'a>(&self, line: &'a str) -> &'a str {
        let found = self.regex.as_ref().and_then(|regex| regex.compiled()?.find(line));
        found.filter(|found| found.start() == 0).map_or(line, |found| &line[found.end()..])
    }

    /// `text` with `by` in place of each match of the regex.
    pub fn replace_all<'a>(&self, text: &'a str, by: &str) -> Cow<'a, str> {
        self.regex
            .as_ref()
            .and_then(Pattern::compiled)
            .map_or(text.into(), |regex| regex.replace_all(text, by))
    }

    fn capture(&self, text: &str) -> Option<String> {
        let Some(regex) = &self.regex else { return Some(text.to_owned()) };
        first_group(&regex.compiled()?.captures(text)?)
    }
}

fn first_group(groups: &Captures) -> Option<String> {
    let found = groups.iter().skip(1).flatten().next().or(groups.get(0))?;
    Some(found.as_str().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find(extractor: &str, text: &str) -> Option<String> {
        toml::from_str::<Extractor>(extractor).unwrap().find(text)
    }

    #[test]
    fn a_pointer_reads_a_document_or_the_first_line_that_has_it() {
        assert_eq!(find("pointer = '/id'", "{\n \"id\": 7\n}").as_deref(), Some("7"));
        assert_eq!(find("pointer = '/id'", "banner\n{}\n{\"id\":\"a\"}\r\n").as_deref(), Some("a"));
        assert_eq!(find("pointer = '/id'", "{\"id\":null}"), None);
    }

    #[test]
    fn a_regex_narrows_what_the_pointer_found() {
        let both = "pointer = '/status'\nregex = '^exit (\\d+)$'";
        assert_eq!(find(both, r#"{"status":"exit 3"}"#).as_deref(), Some("3"));
        assert_eq!(find(both, r#"{"status":"running","other":"exit 3"}"#), None);
    }
}
