use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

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
fn a_flaky_finding_that_does_not_show_passes_the_gate_and_is_told_beside_the_certificate() {
    let desk = Desk::new();
    let entry = format!("finding = 'leak/rare'\nseen_in = '{SCENARIO}'\nreason = 'a race'");
    desk.write("known.toml", &format!("format = 2\n[[known]]\n{entry}\nflaky = true"));
    let told = || contains("the baseline says that it sometimes fails with `leak/rare`");
    desk.run("--out out --repeat 2 --baseline known.toml").success().stdout(told());
    desk.runcert("check out").success().stdout(told());
    desk.write("known.toml", "format = 2");
    desk.runcert("check out --baseline known.toml").success().stdout(told().not());
}

/// Lists all that did not pass in the run in `out`, each as it came out.
fn excusing_all(desk: &Desk) -> String {
    let mut text = "format = 1\n".to_owned();
    for scenario in desk.json("out/report.json")["scenarios"].as_array().unwrap() {
        for result in scenario["results"].as_array().unwrap() {
            let [name, id, verdict] =
                [&scenario["name"], &result["requirement"], &result["verdict"]]
                    .map(|text| text.as_str().unwrap());
            if ["fail", "inconclusive"].contains(&verdict) {
                text += &entry(name, id, &format!("verdict = '{verdict}'\nreason = 'mine'"));
            }
        }
    }
    text
}

#[test]
fn a_runner_that_does_nothing_is_never_green_and_changes_no_baseline() {
    // A worktree tool that does nothing passes some requirements, and fails others.
    let plays = [SCENARIO, "workspace-lifecycle::repeat"];
    for (script, scenario) in
        ["exit 7", "exit 0"].into_iter().flat_map(|one| plays.map(|play| (one, play)))
    {
        let desk = Desk::new();
        desk.program("dead", script);
        let run = format!("run {scenario} --bin ./dead --timeout-scale 0.2 --out out");
        let by_hand = format!("format = 1 # mine\n{}", entry(scenario, "secret.at-rest", FAIL));
        desk.write("known.toml", &by_hand);
        let written = desk.runcert(&format!("{run} --write-baseline known.toml"));
        let code =
            written.stderr(contains("the run judged nothing")).get_output().status.code().unwrap();
        assert!(code == 3 || code == 1 && scenario != SCENARIO);
        desk.runcert("check out --write-baseline new.toml").code(code);
        assert!(desk.read("known.toml") == by_hand && !desk.path("new.toml").exists());

        desk.write("all.toml", &excusing_all(&desk));
        let gated = desk.runcert(&format!("{run} --baseline all.toml"));
        gated.code(code).stdout(contains("it excuses no run that judged nothing"));
        desk.runcert("check out").code(code);
        desk.runcert("check out --baseline all.toml").code(code);
        desk.runcert("report out --gate --out merged").code(code);
        for junit in ["out/junit.xml", "merged/junit.xml"].map(|name| desk.read(name)) {
            assert!(junit.contains(if code == 1 { "<failure" } else { "<error" }), "{junit}");
        }
    }
}

#[test]
fn a_dead_runner_that_the_first_release_let_through_is_not_green() {
    let stored = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/gate/stored/excused-dead-runner");
    let desk = Desk::new();
    symlink(stored, desk.path("old")).unwrap();
    desk.write("artifact/report.json", &desk.read("old/report.json"));
    desk.runcert("check old").code(3);
    for folder in ["old", "artifact"] {
        desk.runcert(&format!("report {folder} --gate --out merged")).code(3);
        assert!(desk.read("merged/junit.xml").contains("<error"));
    }
}

#[test]
fn an_inconclusive_entry_holds_where_the_run_judged_something_else() {
    let desk = Desk::new();
    // Git ignores `.env` in one of the two scenarios.
    desk.wrapper("half", "grep -qs '^/.env$' .gitignore && exit 7");
    let run = "run dotenv --bin ./half --out out";
    let written = desk.runcert(&format!("{run} --write-baseline known.toml"));
    written.code(3).stderr(contains("but not for secrets::ignored-dotenv"));
    desk.runcert("check out --baseline known.toml").code(3);
    desk.write("known.toml", &excusing_all(&desk));
    desk.runcert("check out --baseline known.toml").success();
}

#[test]
fn an_update_keeps_the_comments_the_encoding_the_mode_and_the_link() {
    let desk = Desk::new();
    desk.wrapper("leaky", LEAK);
    desk.run("--bin ./leaky --out out").code(1);
    desk.runcert("check out --write-baseline first.toml").code(1);
    let kept = format!("# Caf\u{e9}.\n{}# Last.\n", desk.read("first.toml"));
    let stale = kept.replace("# Last.", &(entry(SCENARIO, "secret.argv", FAIL) + "# Last."));
    let forms: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| {
            format!("\u{feff}{}", text.replace('\n', "\r\n"))
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    let real = desk.path("shared/real.toml");
    fs::create_dir(desk.path("shared")).unwrap();
    symlink("shared/real.toml", desk.path("link.toml")).unwrap();
    desk.runcert("check out --write-baseline link.toml").code(1);
    assert!(desk.read("shared/real.toml").contains("finding = \"leak/"));
    for (saved, mode) in forms.into_iter().zip([0o666, 0o600, 0o775, 0o444]) {
        fs::write(&real, saved(&stale)).unwrap();
        fs::set_permissions(&real, Permissions::from_mode(mode)).unwrap();
        desk.runcert("check out --write-baseline link.toml").code(1);
        assert_eq!(fs::read(&real).unwrap(), saved(&kept));
        assert_eq!(real.metadata().unwrap().permissions().mode() & 0o7777, mode);
        assert!(desk.path("link.toml").is_symlink());
        desk.runcert("check out --baseline link.toml").success();
    }
}

#[test]
fn a_bad_baseline_is_refused_before_the_run_and_never_overwritten() {
    let desk = Desk::new();
    let cases = [
        ("format = 3\nother = 1".to_owned(), "its format is 3"),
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
    for file in fs::read_dir(folder).unwrap() {
        let path = file.unwrap().path();
        let is_named = |(name, _): &(&str, &str)| {
            ["", ".acp", ".terminal"]
                .iter()
                .any(|door| path.ends_with(format!("{name}{door}.toml")))
        };
        assert!(runcert_manifests::MANIFESTS.iter().any(is_named), "{}", path.display());
        runcert::run::BaselineOptions { baseline: Some(path), write_baseline: None }
            .load()
            .unwrap();
    }
}
