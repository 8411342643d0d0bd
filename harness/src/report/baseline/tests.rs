use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;
use crate::report::Rate;
use Verdict::{Fail, Inconclusive, Pass, Unsupported};

/// A run of the scenario `s`, whose requirements are `a`, `b` and so on.
fn report(verdicts: &[Verdict]) -> Report {
    let results = verdicts.iter().zip('a'..).map(|(verdict, id)| {
        json!({"requirement": id, "level": "must", "verdict": verdict, "profile": "core", "sentence": "", "reason": "seen"})
    });
    let scenario = json!({
        "name": "s", "duration_ms": 0, "command": "", "barred_by_host": false, "counts": {}, "evidence": {},
        "timeline": crate::report::Timeline::default(), "results": Vec::from_iter(results),
    });
    let runner = json!({"name": "", "version": "", "binary_sha256": "", "manifest_sha256": ""});
    let report = json!({
        "format": 1, "runcert_version": "", "runner": runner, "contract": 1, "capabilities": [], "isolation": "namespaces",
        "seed": 1, "timeout_scale": 1, "certified": [], "profiles": [], "scenarios": [scenario], "evidence": {},
    });
    serde_json::from_value(report).unwrap()
}

fn updated(text: &str, verdicts: &[Verdict]) -> String {
    Baseline::updated(text, &report(verdicts)).unwrap()
}

const BY_HAND: &str = "\
# Ours.
format = 1 # stays

# Above the first.
[[known]]
reason = '''Two
lines.'''
scenario = 's'
requirements = [
    'c', # about c
    'a', # about a
]
verdict   = 'fail' # for now

# Above the second.
[[known]]
scenario = 's'
requirements = ['b', 'd']
verdict = 'inconclusive' # slow
reason = 'Mine.'
# The end.
";

#[test]
fn what_is_as_listed_or_was_not_judged_changes_nothing() {
    assert_eq!(updated(BY_HAND, &[Fail, Inconclusive, Fail, Inconclusive]), BY_HAND);
    assert_eq!(updated(BY_HAND, &[Inconclusive, Unsupported, Unsupported]), BY_HAND);
    let mut idle = report(&[Pass, Fail, Pass, Pass, Fail]);
    idle.scenarios[0].inert = true;
    assert_eq!(Baseline::updated(BY_HAND, &idle).unwrap(), BY_HAND);
}

#[test]
fn what_is_stale_goes_and_the_comments_around_it_stay() {
    assert_eq!(updated(BY_HAND, &[Fail, Pass]), BY_HAND.replace("'b', ", ""));
    assert_eq!(updated(BY_HAND, &[Pass]), BY_HAND.replace("'a', ", ""));
    assert_eq!(updated(BY_HAND, &[Fail, Unsupported, Pass]), BY_HAND.replace("'c', ", ""));
    let none =
        "# Ours.\nformat = 1 # stays\n\n# Above the first.\n\n# Above the second.\n# The end.\n";
    assert_eq!(updated(BY_HAND, &[Pass; 4]), none);
}

#[test]
fn a_changed_verdict_keeps_its_reason_and_a_new_entry_goes_last() {
    assert_eq!(updated(BY_HAND, &[Fail; 4]), BY_HAND.replace("'inconclusive'", "\"fail\""));
    let entry = |id, reason| {
        format!(
            "\n[[known]]\nscenario = \"s\"\nrequirements = [\"{id}\"]\nverdict = \"fail\"\nreason = \"{reason}\"\n"
        )
    };
    assert_eq!(
        updated(BY_HAND, &[Fail, Fail, Fail, Inconclusive, Fail]),
        BY_HAND.replace("'b', ", "") + &entry("b", "Mine.") + &entry("e", "seen")
    );
}

#[test]
fn what_passed_only_sometimes_is_marked_in_place() {
    let mut repeated = report(&[Fail, Unsupported, Fail]);
    let results = repeated.scenarios[0].results.iter_mut();
    results.step_by(2).for_each(|result| result.rate = Some(Rate { passed: 1, of: 2 }));
    let marked = BY_HAND.replace("# for now\n", "# for now\nflaky = true\n");
    assert_eq!(Baseline::updated(BY_HAND, &repeated).unwrap(), marked);
}

#[test]
fn each_line_keeps_its_ending() {
    let mixed = BY_HAND.replacen('\n', "\r\n", 7);
    assert_eq!(updated(&mixed, &[Fail, Pass]), mixed.replace("'b', ", ""));
    let windows = |text: &str| text.replace('\n', "\r\n");
    assert_eq!(updated(&windows(BY_HAND), &[Fail; 6]), windows(&updated(BY_HAND, &[Fail; 6])));
}

const INLINE: &str = "\
format = 1
known = [ # Above the first.
  { scenario = 's', requirements = ['c', 'a'], verdict = 'fail', reason = 'Two' },
  # Above the second.
  { scenario = 's', requirements = ['b', 'd'], verdict = 'inconclusive', reason = 'Mine.' }
]
# The end.";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn an_update_is_met_by_its_run_keeps_the_comments_and_is_final(
        verdicts in prop::collection::vec(prop::sample::select(&[Pass, Fail, Inconclusive, Unsupported]), 6),
        text in prop::sample::select(&[BY_HAND, INLINE]),
    ) {
        let new = updated(text, &verdicts);
        prop_assert_eq!(&updated(&new, &verdicts), &new);
        for comment in ["# Above the first.", "# Above the second.", "# The end."] {
            prop_assert_eq!(new.matches(comment).count(), 1, "{}", new);
        }
        let mut scenario = report(&verdicts).scenarios.remove(0);
        Baseline::parse(&new).unwrap().mark(&mut scenario);
        for result in scenario.results {
            let listed_as_failing = ["a", "c"].contains(&&*result.requirement);
            if listed_as_failing && result.verdict != Pass {
                let known = result.known.unwrap();
                prop_assert!(known.verdict == Fail && known.reason.starts_with("Two"));
            } else {
                prop_assert!(result.gate() < Inconclusive, "{}", new);
            }
        }
    }
}
