use predicates::prelude::*;
use predicates::str::contains;

use crate::{Desk, LEAK, SCENARIO};

fn entry(scenario: &str, requirement: &str, rest: &str) -> String {
    format!("[[known]]\nscenario = '{scenario}'\nrequirements = ['{requirement}']\n{rest}\n")
}

fn leak_is(rest: &str) -> String {
    format!("format = 1\n{}", entry(SCENARIO, "secret.at-rest", rest))
}

const FAIL: &str = "verdict = 'fail'\nreason = 'keeps the key'";

#[test]
fn a_known_failure_passes_the_gate_and_stays_a_failure() {
    let desk = Desk::new();
    desk.wrapper("leaky", LEAK);
    desk.run("--bin ./leaky --out first --write-baseline known.toml").code(1);
    let saved_on_windows = format!("\u{feff}{}", desk.read("known.toml").replace('\n', "\r\n"));
    desk.write("known.toml", &saved_on_windows);
    desk.run("--bin ./leaky --out second --baseline known.toml")
        .success()
        .stdout(contains("1 known, 0 new, 0 stale"))
        .stdout(contains("profile core: not certified: 1 `must` result failed"));
    let junit = desk.read("second/junit.xml");
    assert!(junit.contains("<skipped message=\"in the baseline: secret.at-rest\""), "{junit}");

    desk.write("known.toml", "format = 1");
    desk.runcert("check second").success();
    desk.runcert("check second --baseline known.toml").code(1).stdout(contains("1 new"));
    desk.write("known.toml", &leak_is("verdict = 'inconclusive'\nreason = 'slow'\nflaky = true"));
    desk.runcert("check second --baseline known.toml").code(1);
}

#[test]
fn an_entry_that_now_passes_fails_unless_it_is_flaky_or_did_not_run() {
    let desk = Desk::new();
    desk.write("known.toml", &leak_is(FAIL));
    desk.run("--out out --baseline known.toml").code(1).stdout(contains("STALE"));
    desk.runcert("check out").code(1);
    assert!(desk.read("out/junit.xml").contains("stale secret.at-rest"));

    let not_run = entry("secrets::after-kill", "secret.at-rest", FAIL);
    desk.write("known.toml", &(leak_is(&format!("{FAIL}\nflaky = true")) + &not_run));
    desk.runcert("check out --baseline known.toml").success();

    let stale = entry(SCENARIO, "secret.argv", FAIL);
    desk.write("known.toml", &(desk.read("known.toml") + &stale));
    desk.runcert("check out --write-baseline known.toml").code(1);
    let updated = desk.read("known.toml");
    assert_eq!(updated.matches("keeps the key").count(), 2, "{updated}");
    assert!(updated.contains("flaky = true\n") && !updated.contains("secret.argv"), "{updated}");
}

#[test]
fn a_known_failure_does_not_excuse_a_run_that_broke_off() {
    let desk = Desk::new();
    desk.wrapper("broken", "exit 7");
    desk.write("known.toml", &leak_is(FAIL));
    desk.run("--bin ./broken --out out --baseline known.toml --write-baseline new.toml").code(3);
    desk.runcert("check out --baseline new.toml").success();
}

#[test]
fn a_bad_baseline_is_refused_before_the_run_and_never_overwritten() {
    let desk = Desk::new();
    let cases = [
        ("format = 2\nother = 1".to_owned(), "its format is 2"),
        ("name = 'a manifest'".to_owned(), "missing field `format`"),
        (leak_is("verdict = 'fail'\nreason = ' '"), "gives no reason"),
        (leak_is("verdict = 'pass'\nreason = 'x'"), "`fail` or `inconclusive`"),
        (leak_is(&format!("{FAIL}\nflakey = true")), "line 7"),
        (leak_is(FAIL).replace("at-rest", "at-rst"), "did you mean `secret.at-rest`?"),
        (leak_is(FAIL).replace("spawn-", "spwan-"), "there is no scenario"),
        (leak_is(FAIL) + &entry(SCENARIO, "secret.at-rest", FAIL), "twice"),
        ("#".repeat((1 << 20) + 1), "1 MiB"),
    ];
    for (text, cause) in cases {
        desk.write("bad.toml", &text);
        for flag in ["--baseline", "--write-baseline"] {
            let refusal = contains("bad.toml").and(contains(cause));
            desk.run(&format!("--out out {flag} bad.toml")).code(2).stderr(refusal);
        }
        assert!(desk.read("bad.toml") == text && !desk.path("out").exists());
    }
    desk.run("--baseline absent.toml").code(2).stderr(contains("absent.toml"));
    desk.run("--write-baseline absent/new.toml").code(2).stderr(contains("absent/new.toml"));
}

#[test]
fn the_built_in_baselines_fit_the_catalog() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/manifests/baselines");
    for file in std::fs::read_dir(folder).unwrap() {
        let path = file.unwrap().path();
        let is_named = |(name, _): &(&str, &str)| path.ends_with(format!("{name}.toml"));
        assert!(runcert_manifests::MANIFESTS.iter().any(is_named), "{}", path.display());
        runcert::run::BaselineOptions { baseline: Some(path), write_baseline: None }
            .load()
            .unwrap();
    }
}
