//! A mistake in the manifest is named as one, and neither accuses the runner nor lets it pass.

use crate::bench::Bench;

const TIMEOUT: &str = "process-session::timeout";
const LIMIT: &str = "process-session::output-limit";

fn assert_names_the_key(mistake: &str, scenario: &str, requirement: &str, reason: &str) {
    let bench = Bench::new();
    bench.run(&[scenario, "--runner", bench.manifest(mistake)]);
    let result = bench.result(requirement);
    assert_eq!(result["verdict"], "inconclusive", "{result}");
    assert!(result["reason"].as_str().unwrap().contains(reason), "{result}");
}

#[test]
fn an_extractor_that_misses_what_the_runner_said() {
    let mistake = "results.timed_out = { pointer = '/status', regex = '^timedout$' }";
    assert_names_the_key(mistake, TIMEOUT, "process.timeout", "`results.timed_out` matches no");
    let mistake = "results.truncated = { pointer = '/truncate', regex = 'true' }";
    assert_names_the_key(mistake, LIMIT, "process.output-limit", "`results.truncated` matches no");
    let mistake = "cost.unknown = { pointer = '/cost/known', regex = 'false' }";
    let scenario = "process-output::stated-cost";
    assert_names_the_key(mistake, scenario, "cost.unknown-price", "`cost.unknown` does not match");
}

#[test]
fn an_extractor_that_matches_every_result() {
    let mistake = "results.timed_out = { pointer = '/status' }";
    assert_names_the_key(mistake, TIMEOUT, "process.timeout", "`results.timed_out` also matches");
    let mistake = "results.truncated = { regex = 'truncated' }";
    assert_names_the_key(mistake, LIMIT, "process.output-limit", "`results.truncated` also");
}

#[test]
fn a_scenario_whose_subject_went_unjudged_is_not_shown_as_a_pass() {
    let bench = Bench::new();
    let manifest = bench.manifest("without = ['results.truncated']");
    let shown = crate::bench::stdout(&bench.run(&[LIMIT, "--runner", manifest]).success());
    assert!(shown.contains(&format!("unsupported {LIMIT}")), "{shown}");
    assert!(shown.contains("process.output-limit was not judged: the manifest has no"), "{shown}");
    assert!(!shown.contains("scenarios: 1 pass"), "{shown}");
    assert!(std::fs::read_to_string(bench.path("out/junit.xml")).unwrap().contains("<skipped"));
}
