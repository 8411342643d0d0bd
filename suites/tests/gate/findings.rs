//! Findings, baselines that excuse them, and `diff`.

use predicates::prelude::*;
use predicates::str::{contains, is_match};

use crate::Desk;

/// Both hold a pid and a time in their names.
const SAVES_KEY: &str = r#"mkdir -p ~/.x; env | grep API_KEY > ~/.x/$$.$(date +%s%N).sh"#;
const COPIES_DOTENV: &str = r#"mkdir -p ~/.y; cp .env ~/.y/copy-$$ 2>/dev/null"#;
const TWO_SCENARIOS: &str = "run spawn-failure ignored-dotenv --skip unignored --timeout-scale 3";

fn desk() -> Desk {
    let desk = Desk::new();
    desk.wrapper("key", SAVES_KEY);
    desk.wrapper("dotenv", COPIES_DOTENV);
    desk.wrapper("both", &format!("{SAVES_KEY}\n{COPIES_DOTENV}"));
    desk
}

fn ids(desk: &Desk, folder: &str) -> Vec<String> {
    desk.report(folder).findings.into_iter().map(|finding| finding.id).collect()
}

#[test]
fn each_cause_is_shown_once_under_an_id_that_no_seed_changes() {
    let desk = desk();
    let first = desk.runcert(&format!("{TWO_SCENARIOS} --bin ./both --seed 1 --out a")).code(1);
    desk.runcert(&format!("{TWO_SCENARIOS} --bin ./both --seed 2 --out b")).code(1);
    let findings = desk.report("a").findings;
    assert_eq!(findings.len(), 2, "{findings:#?}");
    assert_eq!(ids(&desk, "a"), ids(&desk, "b"));
    let said = String::from_utf8_lossy(&first.get_output().stdout);
    for finding in &findings {
        assert_eq!(finding.scenarios.len(), 2, "{finding:?}");
        assert!(!finding.id.contains(char::is_numeric), "{}", finding.id);
        for part in [&finding.summary, &finding.why, &finding.fix, &finding.command] {
            assert!(!part.is_empty() && said.contains(part), "{part}: {said}");
        }
        assert_eq!(said.matches(&finding.summary).count(), 1, "{said}");
    }
    assert!(findings.iter().any(|it| it.summary.starts_with("The API key is written to `~/.x/")));

    let repeat = findings[0].command.strip_prefix("runcert ").unwrap();
    desk.runcert(&format!("{repeat} --out c")).code(1);
    assert!(ids(&desk, "c").contains(&findings[0].id));
}

#[test]
fn the_evidence_that_is_shown_is_of_the_secret_in_the_headline() {
    let desk = Desk::new();
    desk.wrapper("all", "mkdir -p ~/.x; env | grep -v API_KEY > ~/.x/a; env > ~/.x/b");
    desk.run("--bin ./all --out out")
        .code(1)
        .stdout(contains("MUST The API key is written to `~/.x/b`"))
        .stdout(is_match(r"observed: api-key .*/\.x/b").unwrap());
}

#[test]
fn a_baseline_excuses_its_cause_and_no_other() {
    let desk = desk();
    desk.runcert(&format!("{TWO_SCENARIOS} --bin ./dotenv --out a --write-baseline known.toml"))
        .code(1);
    assert_eq!(desk.read("known.toml").matches("[[known]]").count(), 1);
    desk.runcert("check a --baseline known.toml").success();
    desk.run("--bin ./both --out b --baseline known.toml").code(1).stdout(contains("The API key"));
    desk.runcert(&format!("{TWO_SCENARIOS} --out c --baseline known.toml"))
        .code(1)
        .stdout(contains("STALE"));
    desk.runcert("check c --write-baseline known.toml").code(1);
    assert!(!desk.read("known.toml").contains("[[known]]"));
}

#[test]
fn a_diff_tells_new_from_fixed_unchanged_and_untried() {
    let desk = desk();
    for name in ["key", "dotenv", "both"] {
        desk.run(&format!("--bin ./{name} --out {name}.out")).code(1);
    }
    desk.runcert("run workspace-lifecycle::repeat --out other.out").success();
    let diff = |flags: &str| desk.runcert(&format!("diff {flags}"));
    diff("key.out dotenv.out --label old --label new")
        .success()
        .stdout(contains("From old to new: 1 new (1 must), 1 fixed (1 must), 0 unchanged"))
        .stdout(contains("another finding may have hidden it before"));
    diff("key.out both.out --gate")
        .code(1)
        .stdout(contains("1 new (1 must), 0 fixed, 1 unchanged"));
    diff("both.out key.out/report.json --gate --markdown")
        .success()
        .stdout(contains("### 1 finding fixed").and(contains("<summary>1 finding unchanged")));
    diff("key.out other.out").stdout(contains("0 fixed").and(contains("1 not tried again")));
    diff("key.out absent").code(2).stderr(contains("absent"));
}

#[test]
fn explain_gives_the_why_and_the_fix_of_all_in_the_catalog() {
    let guide = &runcert::catalog::GUIDE;
    for requirement in runcert::catalog::requirements() {
        assert!(guide.on_requirement(requirement.id).is_some(), "{}", requirement.id);
    }
    for id in ["secret.at-rest", "secrets::after-kill"] {
        let advice = guide.on_requirement("secret.at-rest").unwrap();
        let said = Desk::new().runcert(&format!("explain {id}")).success();
        said.stdout(contains(&advice.why).and(contains(&advice.fix)));
    }
}

#[test]
fn a_quick_run_certifies_nothing_and_a_filter_that_fits_nothing_is_refused() {
    let desk = Desk::new();
    desk.runcert("run --quick --suite secrets,workspace-lifecycle --timeout-scale 3 --out out")
        .success();
    let report = desk.json("out/report.json");
    assert_eq!(report["scenarios"].as_array().unwrap().len(), 3);
    assert_eq!(report["certified"], serde_json::json!([]));
    for flags in ["spawn-failure spwan", "spawn-failure --skip spwan"] {
        desk.runcert(&format!("run {flags}")).code(2).stderr(contains("`spwan`"));
    }
}

#[test]
fn a_comparison_shows_no_runner_as_free_of_what_another_finding_may_hide() {
    let desk = desk();
    desk.wrapper("edits", "echo lost > src/orders.txt");
    for name in ["key", "edits"] {
        desk.run(&format!("--bin ./{name} --out runs/{name}")).code(1);
    }
    let rows = |desk: &Desk| desk.runcert("report runs").success();
    rows(&desk).stdout(contains("| A secret is written to disk | · | **must** |"));
    let mut hidden = desk.report("runs/key");
    hidden.runner.manifest_sha256 = "0".repeat(64);
    let results = hidden.scenarios.iter_mut().flat_map(|scenario| &mut scenario.results);
    for cause in results.flat_map(|it| &mut it.violations).flat_map(|it| &mut it.cause) {
        cause.finding = "project/work".into();
    }
    desk.save("runs/other", hidden);
    rows(&desk).stdout(contains("| A secret is written to disk | · | **must** | - |"));
}
