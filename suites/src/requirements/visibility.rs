//! Whether a failure reads differently from success.
//!
//! Results carry ids and durations that differ every time, and such a difference tells the model
//! nothing. So success is played twice, and only what the two have in common is compared.

use runcert_probe::FAILURE_CODE;
use runcert_scenarios::steps::{Fate, Fated};

use super::prelude::*;

pub static FAILURE_VISIBLE: Requirement = Requirement::must(
    "process.failure-visible",
    "A non-zero exit, a death by signal and a failed launch each read differently from success.",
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
            check.that(
                cause,
                stands_out(words, [first, second]),
                expected,
                observed,
                result.place(),
            );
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
    // The statuses that a shell or a library gives these three failures.
    let is_status = |word: &str| {
        word.parse()
            .is_ok_and(|status| [FAILURE_CODE.into(), 137, 127, 9, -9, -1].contains(&status))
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

#[cfg(test)]
mod tests {
    use super::stands_out;

    fn visible(first: &str, second: &str, failure: &str) -> bool {
        let words = |text: &str| text.split(' ').map(str::to_owned).collect::<Vec<_>>();
        stands_out(&words(failure), [&words(first), &words(second)])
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
