use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;
use crate::report::Rate;
use Verdict::{Fail, Inconclusive, Pass, Unsupported};

/// A run of the scenario `s`, whose requirements are `a`, `b` and so on. Each fails for a cause of its own.
fn report(verdicts: &[Verdict]) -> Report {
    let results = verdicts.iter().zip('a'..).map(|(verdict, id)| {
        let cause = json!({"finding": format!("leak/{id}"), "summary": "Seen", "about": "key"});
        let violation = json!({"expected": "", "observed": "", "evidence": "", "cause": cause});
        json!({
            "requirement": id, "level": "must", "verdict": verdict, "profile": "core", "sentence": "", "reason": "seen",
            "violations": Vec::from_iter((*verdict == Fail).then_some(violation)),
        })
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

const BY_CAUSE: &str = "\
format = 2

# Above.
[[known]]
finding = 'leak/a' # ours
about   = ['key']
seen_in = 's'
reason  = 'Mine.'
";

fn gate(text: &str, mut run: Report) -> Verdict {
    run.hold_to(&Baseline::parse(text).unwrap());
    run.results().map(|(_, result)| result.gate()).max().unwrap()
}

#[test]
fn what_is_as_listed_or_was_not_judged_changes_nothing() {
    assert_eq!(updated(BY_HAND, &[Inconclusive, Inconclusive, Unsupported]), BY_HAND);
    assert_eq!(updated(BY_CAUSE, &[Fail, Pass]), BY_CAUSE);
    assert_eq!(updated(BY_CAUSE, &[Unsupported]), BY_CAUSE);
    let mut idle = report(&[Pass, Fail, Pass, Pass, Fail]);
    idle.scenarios[0].inert = true;
    for text in [BY_HAND, BY_CAUSE] {
        assert_eq!(Baseline::updated(text, &idle).unwrap(), text);
    }
}

#[test]
fn what_is_stale_goes_and_the_comments_around_it_stay() {
    assert_eq!(updated(BY_HAND, &[Unsupported, Pass]), BY_HAND.replace("'b', ", ""));
    assert_eq!(updated(BY_HAND, &[Pass]), BY_HAND.replace("'a', ", ""));
    assert_eq!(updated(BY_HAND, &[Unsupported, Unsupported, Pass]), BY_HAND.replace("'c', ", ""));
    let none =
        "# Ours.\nformat = 1 # stays\n\n# Above the first.\n\n# Above the second.\n# The end.\n";
    assert_eq!(updated(BY_HAND, &[Pass; 4]), none);
    assert_eq!(updated(BY_CAUSE, &[Pass]), "format = 2\n\n# Above.\n");
}

#[test]
fn a_failure_takes_its_reason_and_comments_along_to_its_finding() {
    let migrated = updated(BY_HAND, &[Fail, Fail, Fail, Inconclusive, Fail]);
    let baseline = Baseline::parse(&migrated).unwrap();
    assert_eq!(
        Vec::from_iter(baseline.findings().map(|entry| (&*entry.finding, &*entry.reason))),
        [
            ("leak/a", "Two\nlines."),
            ("leak/b", "Mine."),
            ("leak/c", "Two\nlines."),
            ("leak/e", "Seen.")
        ]
    );
    assert!(!baseline.excuses_any_cause() && migrated.contains("format = 2 # stays"));
    assert_eq!(migrated.matches('#').count(), BY_HAND.matches('#').count(), "{migrated}");
}

#[test]
fn an_entry_for_a_finding_excuses_no_other_cause_secret_or_level() {
    assert!(gate(BY_CAUSE, report(&[Fail, Pass])) < Inconclusive);
    assert_eq!(gate(BY_CAUSE, report(&[Fail, Fail])), Fail);
    assert_eq!(gate(&BY_CAUSE.replace("'key'", "'lure'"), report(&[Fail])), Fail);
    assert_eq!(gate(&format!("{BY_CAUSE}level = 'should'"), report(&[Fail])), Fail);
    assert_eq!(gate(&format!("{BY_CAUSE}only_in = ['t']"), report(&[Fail])), Fail);
    let mut both = report(&[Fail, Fail]);
    let other = both.scenarios[0].results.remove(1);
    both.scenarios[0].results[0].violations.extend(other.violations);
    assert_eq!(gate(BY_CAUSE, both), Fail);
}

#[test]
fn what_passed_only_sometimes_is_marked_in_place() {
    let mut repeated = report(&[Fail]);
    repeated.scenarios[0].results[0].rate = Some(Rate { passed: 1, of: 2 });
    assert_eq!(
        Baseline::updated(BY_CAUSE, &repeated).unwrap(),
        format!("{BY_CAUSE}flaky = true\n")
    );
}

#[test]
fn each_line_keeps_its_ending() {
    let mixed = BY_HAND.replacen('\n', "\r\n", 7);
    assert_eq!(updated(&mixed, &[Unsupported, Pass]), mixed.replace("'b', ", ""));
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
