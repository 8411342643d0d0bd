//! JUnit XML: a test case for each scenario, red where the exit code is not 0.

use std::time::Duration;

use quick_junit::{NonSuccessKind, SerializeError, TestCase, TestCaseStatus, TestSuite};

use super::{Report, RequirementResult, ScenarioReport};
use crate::verdict::Verdict;

pub fn junit(report: &Report) -> Result<String, SerializeError> {
    let mut xml = quick_junit::Report::new(format!("runcert: {}", report.runner.name));
    for scenarios in report.suites() {
        let mut suite = TestSuite::new(scenarios[0].suite());
        suite.add_properties(report.facts().into_iter().map(property));
        suite.add_properties(report.claims().map(|certificate| {
            property((&format!("profile {}", certificate.profile), certificate.standing()))
        }));
        suite.add_properties(report.notes().into_iter().map(|note| ("note", note)).map(property));
        suite.set_time(scenarios.iter().map(duration).sum());
        suite.add_test_cases(scenarios.iter().map(case));
        xml.add_test_suite(suite);
    }
    xml.to_string()
}

fn property((name, value): (&str, String)) -> quick_junit::Property {
    quick_junit::Property::new(name, value)
}

fn duration(scenario: &ScenarioReport) -> Duration {
    Duration::from_millis(scenario.duration_ms)
}

fn case(scenario: &ScenarioReport) -> TestCase {
    let ids = |wanted: &dyn Fn(&RequirementResult) -> bool| {
        let results = scenario.results.iter().filter(|result| wanted(result));
        results.map(|result| result.requirement.as_str()).collect::<Vec<_>>().join(", ")
    };
    let (mut status, message) = match (scenario.gate(), scenario.verdict()) {
        (gate @ (Verdict::Fail | Verdict::Inconclusive), _) => {
            let kind =
                if gate == Verdict::Fail { NonSuccessKind::Failure } else { NonSuccessKind::Error };
            let stale = scenario.stale.iter().map(|stale| format!(" stale: {}", stale.finding));
            let message = ids(&|result| result.gate() == gate) + &stale.collect::<String>();
            (TestCaseStatus::non_success(kind), message.trim_start().to_owned())
        }
        (_, Verdict::Pass) => (TestCaseStatus::success(), String::new()),
        (_, Verdict::Unsupported) => {
            let reason = scenario.why_unsupported().unwrap_or("nothing could be judged".into());
            (TestCaseStatus::skipped(), format!("unsupported: {reason}"))
        }
        // What is known or only advises must not break the build, nor read as a pass.
        _ => {
            let message = match ids(&|result| result.excuse().is_some()) {
                none if none.is_empty() => format!("advisory: {}", ids(&|one| one.is_problem())),
                known => format!("in the baseline: {known}"),
            };
            (TestCaseStatus::skipped(), message)
        }
    };
    let noted = scenario.results.iter().filter(|result| result.needs_attention());
    let mut details: String = noted.map(describe).collect();
    details += &format!("repeat: {}\n", scenario.command);
    status.set_message(message).set_description(&details);

    let name = scenario.name.split_once("::").map_or(&*scenario.name, |(_, name)| name);
    let mut case = TestCase::new(name, status);
    case.set_classname(scenario.suite()).set_time(duration(scenario));
    // A case that passes has no description, and may still have failed a `should`.
    if matches!(case.status, TestCaseStatus::Success { .. }) {
        case.set_system_out(details);
    }
    case
}

fn describe(result: &RequirementResult) -> String {
    let mut text = format!("{} {}\n", result.label(), result.headline());
    for (what, detail) in result.details() {
        text += &format!("  {what}: {detail}\n");
    }
    text
}
