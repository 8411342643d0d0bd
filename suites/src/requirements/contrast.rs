//! Whether the result of a call that did nothing reads differently from those of calls that worked.
//!
//! Each result is read without what it repeats of its own call, and only what two successes have in
//! common counts as the look of success.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::prelude::*;

static OF_FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    let stems = "fail|error|exception|fatal|abort|crash|denied|deny|refus|reject|block|forbid|prohibit|\
        disallow|invalid|unknown|missing|absent|unable|cannot|can t|couldn|didn|doesn|wasn|isn|unchanged|\
        nothing|ambiguous|skip|cancel|interrupt|closed|died|dead|disconnect|lost|timed out|stale|\
        unsuccess|unsupported|malformed|required|enospc|enoent|eacces|eperm|erofs|read-only|\
        conflict|externally|meanwhile|outdated|out of date|re-?read|retry|again";
    let words =
        r"\b(?:no|not|never|err|must|since|another|(?:code|status|exit\w*)(?: with)? -?[1-9]\d*)\b";
    Regex::new(&format!("(?i){stems}|{words}")).expect("the pattern is valid")
});

static OF_SUCCESS: LazyLock<Regex> = LazyLock::new(|| {
    let words = "succe.*|ok|done|complete.?|finished|updated|edited|applied|replaced|wrote|written|saved|modified|created";
    Regex::new(&format!("(?i)^(?:{words})$")).expect("the pattern is valid")
});

/// In more than a few words, these may tell of what someone else did to the file.
const OF_ANYONES_WORK: [&str; 5] = ["modified", "updated", "edited", "written", "created"];
const A_FEW: usize = 5;

/// What runners put in place of an empty text, which tells of nothing.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)(?:with )?no (?:output|content|response|result|newline)\b|\bempty\b")
        .expect("the pattern is valid")
});

/// A flag in JSON is no echo, though the call may hold the same word.
static FLAG: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"":\s*(true|false)\b"#).expect("the pattern is valid"));

pub(super) struct Told {
    pub(super) result: At<ToolResult>,
    words: Vec<String>,
}

#[derive(Debug, PartialEq)]
enum Reading {
    Differs,
    Same,
    Unclear,
}

fn split(text: &str) -> Vec<String> {
    let text = text.replace("\\n", " ");
    let words = text.split(|letter: char| !letter.is_alphanumeric() && !"-_.".contains(letter));
    words
        .map(|word| word.trim_matches(['.', '-']))
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

fn texts_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts_in).collect(),
        Value::Object(members) => members.values().flat_map(texts_in).collect(),
        _ => Vec::new(),
    }
}

fn words(text: &str, is_error: bool, echo: &str) -> Vec<String> {
    let echo = BTreeSet::from_iter(split(echo));
    let mut words = split(&FLAG.replace_all(&PLACEHOLDER.replace_all(text, ""), " is_$1"));
    words.retain(|word| !echo.contains(word));
    words.into_iter().chain(is_error.then(|| "is_error".to_owned())).collect()
}

/// Whether a result speaks of a failure, with no success to hold it against.
pub(super) fn speaks_of_failure(text: &str, is_error: bool) -> bool {
    OF_FAILURE.is_match(&words(text, is_error, "").join(" "))
}

impl Told {
    /// The result of `step`, if it got one. It may repeat its call, its probe's output, and `echo`.
    pub(super) fn of(seen: &Evidence, step: u32, echo: &str) -> Result<Option<Self>, Unjudged> {
        let Some(result) = seen.matching(|result: &ToolResult| result.step == step)?.pop() else {
            return Ok(None);
        };
        let (call, written) = (seen.step(step)?, seen.written(step)?);
        let echo = [texts_in(&call.arguments), vec![&written, echo]].concat().join("\n");
        Ok(Some(Self { words: words(&result.text.text, result.is_error, &echo), result }))
    }

    /// Fails with `cause` if it reads like the first two of `successes`.
    pub(super) fn stands_out(
        &self,
        successes: &[Self],
        check: &mut Checks,
        cause: Breach,
    ) -> Judged {
        let [first, second, ..] = successes else {
            return Err(Unjudged::because(
                "no two calls worked, to show what a success reads like",
            ));
        };
        let (success, own) = (first.result.text.last_lines(), self.result.text.last_lines());
        match reading(&self.words, [&first.words, &second.words]) {
            Reading::Differs => {}
            Reading::Same => {
                let expected = format!(
                    "step {} reads differently from success, which is {success:?}",
                    self.result.step
                );
                check.fail(cause, expected, format!("{own:?}"), self.result.place());
            }
            Reading::Unclear => {
                return Err(Unjudged::because(format!(
                    "the result of step {} differs from success, but in no word that is known to tell \
                     of a failure: {own:?}, and {success:?}",
                    self.result.step
                )));
            }
        }
        Ok(self.result.witness())
    }
}

fn reading(failure: &[String], successes: [&[String]; 2]) -> Reading {
    let outnumbers =
        |count: &dyn Fn(&[String]) -> usize| successes.iter().all(|it| count(failure) > count(it));
    let times = |wanted: &'static str| {
        move |words: &[String]| words.iter().filter(|it| it.eq_ignore_ascii_case(wanted)).count()
    };
    let is_flagged = outnumbers(&|words| OF_FAILURE.find_iter(&words.join(" ")).count())
        || ["0", "true", "false", "is_true", "is_false"]
            .into_iter()
            .any(|word| outnumbers(&times(word)));
    // Ids, times and counts differ from call to call.
    let is_prose = |word: &&String| !word.contains(|letter: char| letter.is_ascii_digit());
    let [first, second] = successes;
    let usual = Vec::from_iter(first.iter().filter(is_prose).filter(|word| second.contains(word)));
    let (kept, gone): (Vec<&String>, Vec<&String>) =
        usual.into_iter().partition(|word| failure.contains(word));
    let is_new = |word: &&String| !first.contains(word) && !second.contains(word);
    let new = Vec::from_iter(failure.iter().filter(is_prose).filter(is_new));
    let claims = |words: &[&String]| words.iter().any(|word| OF_SUCCESS.is_match(word));
    let is_own_work = |word: &&String| !OF_ANYONES_WORK.contains(&&*word.to_lowercase());
    let own_work = Vec::from_iter(new.iter().copied().filter(is_own_work));
    match () {
        () if is_flagged => Reading::Differs,
        () if claims(&own_work) || claims(&new) && new.len() <= A_FEW => Reading::Same,
        () if claims(&new) => Reading::Unclear,
        () if claims(&kept) && claims(&gone) => Reading::Unclear,
        () if claims(&gone) => Reading::Differs,
        () if new.is_empty() && (gone.is_empty() || claims(&kept)) => Reading::Same,
        () if new.is_empty() || claims(&kept) => Reading::Unclear,
        () => Reading::Differs,
    }
}

#[cfg(test)]
mod tests {
    use super::Reading::{Differs, Same, Unclear};
    use super::*;

    #[test]
    fn a_result_stands_out_by_what_it_says_and_not_by_what_it_repeats() {
        let edited = "Edited FILE in 12 ms (1 replacement)";
        let cases = [
            (edited, "Edited FILE in 7 ms (1 replacement)", Same),
            (edited, "Edited FILE in 7 ms (0 replacement)", Differs),
            (edited, "the text is not in FILE", Differs),
            (edited, "FILE has that text twice", Differs),
            (edited, "Edited FILE, more or less", Unclear),
            (edited, "FILE has been modified since you last read it.", Differs),
            (edited, "FILE was updated externally", Differs),
            (edited, "Someone has updated FILE while you were busy with it", Unclear),
            (edited, "FILE was updated", Same),
            (edited, "The change that you asked for has now been applied to FILE", Same),
            ("Updated FILE. Here is the diff: FILE", "Updated FILE.", Same),
            (r#"{"ok":true,"error":null}"#, r#"{"ok":true,"error":null}"#, Same),
            (r#"{"ok":true,"error":null}"#, r#"{"ok":false,"error":null}"#, Differs),
            ("FILE\nexit code 0", "\nexit code 0", Same),
            ("FILE\nexit code 0", "\nexit code 126", Differs),
            ("FILE", "", Same),
            ("FILE", "(no output)", Same),
            ("FILE", "The subagent finished with no output.", Same),
            ("FILE", "the server went away", Differs),
        ];
        for (success, failure, due) in cases {
            let [first, second, own] =
                [(success, "one.txt"), (success, "two.txt"), (failure, "no-error.txt")]
                    .map(|(text, file)| words(&text.replace("FILE", file), false, file));
            assert_eq!(reading(&own, [&first, &second]), due, "{failure}");
        }
        assert_eq!(reading(&words("", true, ""), [&[], &[]]), Differs);
        let [well, badly] = [r#"{"isError":false}"#, r#"{"isError":true}"#]
            .map(|text| words(text, false, "true or false"));
        assert_eq!(reading(&badly, [&well, &well]), Differs);
    }
}
