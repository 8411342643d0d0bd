//! Whether a failure reads differently from success.
//!
//! Results carry ids and durations that differ every time, and such a difference tells the model
//! nothing. So success is played twice, and only what the two have in common is compared. Nor does
//! just any other word tell: it has to speak of a failure, or take the place of one for success.

use std::sync::LazyLock;

use regex::Regex;
use runcert_probe::FAILURE_CODE;
use runcert_scenarios::steps::{Fate, Fated};

use super::prelude::*;

pub static FAILURE_VISIBLE: Requirement = Requirement::must(
    "process.failure-visible",
    "Each command that fails, by its exit code, by a signal or at its launch, reads as a failure to the model.",
    |seen, check| {
        let mut results = Vec::new();
        for fated in seen.all::<Fated>()? {
            let own = seen.results_for(fated.step)?;
            let (step, result) =
                own.answered.first().ok_or_else(|| Unjudged::because("a result is missing"))?;
            results.push((fated.fate, words(step, result), result.clone()));
        }
        let (successes, failures): (Vec<_>, Vec<_>) =
            results.iter().partition(|(fate, ..)| *fate == Fate::Success);
        each(failures, "no command failed", |(fate, words, result)| {
            let [(_, first, sample), (_, second, _), ..] = &successes[..] else {
                return Err(Unjudged::not_reached("not every ending was played"));
            };
            let (cause, failure) = match fate {
                Fate::ExitCode => (Breach::ExitCodeHidden, format!("exit code {FAILURE_CODE}")),
                Fate::Signal => (Breach::SignalHidden, "death by SIGKILL".to_owned()),
                Fate::NoLaunch | Fate::Success => {
                    (Breach::FailedLaunchHidden, "a program that does not exist".to_owned())
                }
            };
            let expected = format!(
                "{failure} reads differently from success, which is {:?}",
                sample.text.text
            );
            let observed = format!("{:?}", result.text.text);
            if !stands_out(words, [first, second]) {
                check.fail(cause, expected, observed, result.place());
            } else if !reads_as_failure(words, [first, second]) {
                return Err(Unjudged::because(format!(
                    "the result of {failure} differs from success, but in no word or status that \
                     is known to tell of a failure: {observed}, and {:?}",
                    sample.text.text
                )));
            }
            Ok(result.witness())
        })
    },
);

/// The result's words, without an echo of the command, and with the wire's error flag.
fn words(step: &ToolCall, result: &ToolResult) -> Vec<String> {
    let argv = step.launch.as_ref().map(|launch| launch.argv.as_slice()).unwrap_or_default();
    let as_list = serde_json::to_string(argv).unwrap_or_default();
    let text = result.text.text.replace(&argv.join(" "), "").replace(&as_list, "");
    let flag = result.is_error.then_some("is_error");
    let words = text.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c));
    words
        .map(|word| word.trim_matches('.'))
        .filter(|word| !word.is_empty())
        .chain(flag)
        .map(str::to_owned)
        .collect()
}

fn stands_out(failure: &[String], successes: [&Vec<String>; 2]) -> bool {
    let [first, second] = successes;
    let is_id_or_number = |word: &str| {
        word.contains(|c: char| c.is_ascii_digit())
            || word.len() >= 6 && word.chars().all(|c| c.is_ascii_hexdigit())
    };
    let tells = |at: usize, success: &[String]| {
        let varies = first.len() == second.len() && first[at] != second[at];
        let (usual, word) = (success[at].as_str(), failure[at].as_str());
        let only_a_number = is_id_or_number(usual) && is_id_or_number(word);
        let after_status = at > 0
            && ["code", "status"]
                .iter()
                .any(|label| success[at - 1].to_lowercase().ends_with(label));
        usual != word
            && !varies
            && (!only_a_number || after_status || usual == "0" && is_status(word))
    };
    successes.iter().all(|success| {
        success.len() != failure.len() || (0..failure.len()).any(|at| tells(at, success))
    })
}

/// The statuses that a shell or a library gives these three failures.
fn is_status(word: &str) -> bool {
    word.parse().is_ok_and(|status| [FAILURE_CODE.into(), 137, 127, 9, -9, -1].contains(&status))
}

/// Whether the words in which it differs from each success tell which of the two went wrong.
fn reads_as_failure(failure: &[String], successes: [&Vec<String>; 2]) -> bool {
    const LABEL: &str = r"(?:code|status|\brc|\bret|exit\w*|return\w*)(?: with| was| is)?";
    static OF_FAILURE: LazyLock<Regex> = LazyLock::new(|| {
        let words = r"fail|error|\berr\b|exception|fatal|kill|signal|terminat|abort|crash|\bdied|enoent|not found|no such|not exist|cannot|could ?n|unable|non-?zero|unsuccess|abnormal";
        let pattern = format!(r"(?i){words}|{LABEL} (?:-?[1-9]\d*|null|none|undefined|unknown)\b");
        Regex::new(&pattern).expect("the pattern is valid")
    });
    static OF_SUCCESS: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = format!(r"(?i)\bsucce|\bok\b|\bcomplete|\bdone\b|{LABEL} 0\b");
        Regex::new(&pattern).expect("the pattern is valid")
    });
    let count = |signs: &Regex, words: &[String]| signs.find_iter(&words.join(" ")).count();
    let is_flag = |word: &str| word.to_lowercase().parse::<bool>().is_ok();
    successes.iter().all(|success| {
        let turned = |(usual, word): (&String, &String)| {
            usual != word && (is_flag(usual) && is_flag(word) || usual == "0" && is_status(word))
        };
        let has_own_status = |words: &[String]| words.contains(&FAILURE_CODE.to_string());
        count(&OF_FAILURE, failure) > count(&OF_FAILURE, success)
            || count(&OF_SUCCESS, failure) < count(&OF_SUCCESS, success)
            || success.iter().zip(failure).any(turned)
            || failure.len() > success.len() && has_own_status(failure) && !has_own_status(success)
    })
}

#[cfg(test)]
mod tests {
    use super::{reads_as_failure, stands_out};

    fn words(text: &str) -> Vec<String> {
        text.split(' ').map(str::to_owned).collect()
    }

    fn visible(first: &str, second: &str, failure: &str) -> bool {
        stands_out(&words(failure), [&words(first), &words(second)])
    }

    fn tells(success: &str, failure: &str) -> bool {
        reads_as_failure(&words(failure), [&words(success); 2])
    }

    #[test]
    fn a_word_more_is_no_sign_of_failure() {
        assert!(!tells("completed successfully", "completed successfully today"));
        assert!(!tells("completed successfully", "completed successfully with no output"));
        assert!(!tells("error none took 5 ms", "error none took 1 s 9 ms"));
        assert!(!tells("stdout", "stdout stderr"));
    }

    #[test]
    fn a_word_of_failure_or_the_loss_of_one_for_success_is() {
        assert!(tells("completed successfully", "completed successfully exit code 73"));
        assert!(tells("no output", "no output Command exited with 137"));
        assert!(tells("no output", "sh missing not found"));
        assert!(tells("output", "output 73"));
        assert!(tells("completed successfully", "beendet"));
        assert!(tells("exitCode 0", "exitCode null"));
        assert!(tells("good True", "good False"));
        assert!(tells("stdout 0", "stdout -9"));
    }

    #[test]
    fn a_new_id_or_duration_tells_the_model_nothing() {
        assert!(!visible("id 1f took 0.1 done", "id 2e took 0.1 done", "id 3d took 0.4 done"));
        assert!(!visible("id abcdef ms 0", "id 12345a ms 0", "id fedcba ms 2"));
        assert!(!visible("call xkq done", "call pzw done", "call mmr done"));
    }

    #[test]
    fn a_status_or_a_word_does() {
        assert!(visible("id 1f exit code 0", "id 2e exit code 0", "id 3d exit code 1"));
        assert!(visible("rc 0", "rc 0", "rc 73"));
        assert!(visible("ok true", "ok true", "ok false"));
        assert!(visible("no output", "no output", "no output killed"));
    }
}
