//! Whether the model was told of a timeout, or that output was cut.
//!
//! The manifest says how its runner words that, and a manifest can be wrong. So its extractor is
//! believed only as far as the results bear it out.

use std::sync::LazyLock;

use regex::Regex;
use runcert_harness::manifest::{Extractor, Results};
use runcert_scenarios::steps::{Fate, Fated};

use super::prelude::*;
use super::tool_results::ToolResults;

pub(super) struct Notice {
    /// Its extractor, under `[results]`.
    key: &'static str,
    extractor: fn(&Results) -> &Option<Extractor>,
    /// What a result must do.
    due: &'static str,
    breach: Breach,
    /// The words in which any runner might give it.
    likely_words: LazyLock<Regex>,
}

pub(super) static TIMEOUT: Notice = Notice {
    key: "timed_out",
    extractor: |results| &results.timed_out,
    due: "tells of the timeout",
    breach: Breach::TimeoutUnmentioned,
    likely_words: LazyLock::new(|| {
        field_or_phrase(
            r"time[ds]?[-_ ]?(?:out|limit)|deadline|expir|exceed|too long|background|still running|(?:after|within) \d",
        )
    }),
};

pub(super) static CUT: Notice = Notice {
    key: "truncated",
    extractor: |results| &results.truncated,
    due: "says that output was cut",
    breach: Breach::CutUnmentioned,
    likely_words: LazyLock::new(|| {
        field_or_phrase(
            r"truncat|omit|elid|clipp|shorten|skipp|dropp|\bcut\b|limit|exceed|too (?:large|long|big)|full output|(?:more|last|first) (?:\d+ )?(?:lines|bytes|char)",
        )
    }),
};

/// Whether a result says that its command has not ended, so that more output is to come.
pub(super) fn says_it_runs_on(result: &str) -> bool {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| {
        field_or_phrase(
            r"(?:moved|sent|continues|running) (?:to|in) (?:the )?background|still running",
        )
    });
    undenied(&WORDS, result).is_some()
}

/// The first of the [`field_or_phrase`] words that `text` really says.
fn undenied<'a>(words: &Regex, text: &'a str) -> Option<&'a str> {
    let found = words.captures_iter(text).find(|found| found.get(1).is_none())?;
    found.get(0).map(|words| words.as_str())
}

/// Its one group takes part where the word is a field that denies it, or that repeats a setting.
fn field_or_phrase(words: &str) -> Regex {
    let pattern = format!(r#"(?i)(?:{words})\w*(\\?"?\s*[:=]\s*(?:false|null|none|no|\d+)\b)?"#);
    Regex::new(&pattern).expect("the pattern is valid")
}

impl Notice {
    /// Some result about the process gives the notice.
    pub(super) fn is_given(&self, results: &ToolResults, check: &mut Checks) -> Judged {
        let (Self { key, due, .. }, last) = (self, results.last()?);
        if results.says(key, self.extractor)? {
            self.tells_apart(results.evidence)?;
            return Ok(last.witness());
        }
        let texts = results.answered.iter().map(|(_, result)| &result.text);
        let mut texts = texts.flat_map(|text| text.tail.iter().chain([&text.text]));
        if let Some(words) = texts.find_map(|text| undenied(&self.likely_words, text)) {
            return Err(Unjudged::because(format!(
                "`results.{key}` matches no result, though one says `{words}`; \
                 check that key of the manifest against: {}",
                last.text.last_lines()
            )));
        }
        let expected =
            format!("a result that {due}, as `results.{key}` words it or in any other way");
        check.fail(self.breach.clone(), expected, last.text.last_lines(), last.place());
        Ok(last.witness())
    }

    /// The control: an extractor that matches a quiet success would match anything.
    fn tells_apart(&self, seen: &Evidence) -> Held {
        for success in seen.matching(|fated: &Fated| fated.fate == Fate::Success)? {
            let matches = seen.results_for(success.step)?.says(self.key, self.extractor);
            let (key, step) = (self.key, success.step);
            control(
                !matches.unwrap_or(false),
                format!("`results.{key}` also matches the result of step {step}, a quiet success"),
            )?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_says_that_its_command_runs_on_only_if_it_states_that() {
        let runs_on = ["It has been moved to background.", "Still running, as job 2"];
        let does_not =
            ["", "run_in_background: false", "still running: no", "Background PIDs: (none)"];
        assert_eq!(runs_on.map(says_it_runs_on), [true; 2]);
        assert_eq!(does_not.map(says_it_runs_on), [false; 4]);
    }

    #[test]
    fn any_usual_wording_casts_doubt_on_an_extractor_that_missed() {
        let timeouts = [
            r#"{"status":"timed-out"}"#,
            r#"{"timedOut": true}"#,
            "TimeoutError",
            "Stopped after 4 seconds.",
            "The deadline has passed",
            "moved to the background",
        ];
        for text in timeouts {
            assert!(undenied(&TIMEOUT.likely_words, text).is_some(), "{text}");
        }
        for text in [r#"{"truncated":true}"#, "[... 300 more lines]", "<output clipped>"] {
            assert!(undenied(&CUT.likely_words, text).is_some(), "{text}");
        }
    }

    #[test]
    fn a_denial_a_setting_or_a_bare_status_does_not() {
        let silent = [
            r#"{"status":"exited","signal":9,"timedOut":false,"truncated":false}"#,
            r#"{\"timed_out\": null, \"truncated\": false}"#,
            "timeout_ms=4000 limit: 2000",
            "Wall time: 4.0 seconds\nExit code: 137",
        ];
        for text in silent {
            assert_eq!(
                [&TIMEOUT, &CUT].map(|one| undenied(&one.likely_words, text)),
                [None; 2],
                "{text}"
            );
        }
    }
}
