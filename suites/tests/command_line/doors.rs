//! `--driver`, and runners that misbehave towards their editor or their terminal.

use std::fs;

use predicates::prelude::*;
use predicates::str::contains;

use crate::bench::Bench;
use crate::programs::{REFERENCE, write_script};

const CORE: [&str; 6] = [
    "process-session::natural-exit",
    "process-cleanup::runner-sigint",
    "process-output::slow-reader",
    "secrets::after-kill",
    "crash-recovery::double-resume",
    "file-edits::plain",
];

#[test]
fn core_scenarios_go_through_each_door_and_one_that_makes_no_sense_says_why() {
    for driver in ["acp", "terminal"] {
        let bench = Bench::new();
        let outcome = bench.run(&[&CORE[..], &["--driver", driver]].concat());
        outcome.success().stdout(contains(format!("it makes no sense with the `{driver}` driver")));
        let report = bench.report();
        assert_eq!(report["driver"], driver);
        for scenario in report["scenarios"].as_array().unwrap() {
            let is_played = scenario["name"] != "process-output::slow-reader";
            assert_eq!(
                scenario["results"][0]["verdict"] == "pass",
                is_played,
                "{}",
                scenario["name"]
            );
            assert!(scenario["command"].as_str().unwrap().contains(&format!("--driver {driver}")));
        }
    }
}

#[test]
fn a_door_that_the_manifest_lacks_is_refused_and_a_missing_adapter_is_named() {
    let bench = Bench::new();
    let manifest = |own: &str| {
        let text = format!("format = 1\ncontract = 2\nextends = 'reference'\n{own}");
        fs::write(bench.path("m.toml"), text).unwrap();
    };
    manifest("without = ['terminal']");
    let refused = bench.run(&["--runner", "m.toml", "--driver", "terminal"]).code(2);
    refused.stderr(contains("--driver terminal needs `[terminal]`"));
    manifest("acp.program = './no-adapter'");
    bench.run(&["--runner", "m.toml", "--driver", "acp"]).code(2).stderr(contains("no-adapter"));
    bench
        .run(&["--runner", "m.toml", "acp::turn", "secrets::after-kill"])
        .stdout(contains("no-adapter"));
    assert_eq!(bench.report()["scenarios"][1]["barred_by_host"], true);
}

fn ends_in_time(scenario: &str, script: &str, cause: &str) {
    let bench = Bench::new();
    let outcome = bench.run(&[scenario, "--bin", bench.script(script), "--timeout-scale", "0.3"]);
    outcome.code(3).stdout(contains(cause).and(contains("\u{1b}").not()));
    let report = bench.report();
    assert_eq!(report["scenarios"][0]["results"][0]["verdict"], "inconclusive");
    bench.assert_nothing_is_left();
}

#[test]
fn an_agent_that_never_answers_sends_broken_json_or_floods_gets_a_clear_result() {
    let waits = "in vain for the answer to `initialize`";
    ends_in_time("acp::turn", "exec sleep 600", waits);
    ends_in_time("acp::turn", r#"echo '{"jsonrpc":"2.0","id":0,"res'; exec sleep 600"#, waits);
    ends_in_time("acp::turn", r#"exec yes '{"jsonrpc":"2.0","method":"x"}'"#, waits);
    ends_in_time(
        "acp::turn",
        r#"exec yes '{"jsonrpc":"2.0","id":1,"method":"x"}'"#,
        "read no answer",
    );
    let refuses = r#"echo '{"jsonrpc":"2.0","id":0,"error":{"code":1,"message":"log in"}}'; cat"#;
    ends_in_time("acp::turn", refuses, "`initialize` got the error");
}

#[test]
fn a_screen_that_is_never_ready_or_is_flooded_gets_a_clear_result() {
    let never = "`terminal.ready` did not match in 4.5 s; the screen ends: ";
    let asks = r"printf '\033[31mTrust this folder?'; exec sleep 600";
    ends_in_time("terminal::turn", asks, &format!("{never}Trust this folder?"));
    ends_in_time("terminal::turn", "exec yes flood", &format!("{never}flood"));
    ends_in_time("terminal::turn", r"printf '\033]0;'; exec yes", "`terminal.ready` did not match");
    ends_in_time(
        "terminal::turn",
        "echo no licence; exit 7",
        "code 7 before it took a task; the screen ends: no licence",
    );
}

#[test]
fn a_failure_at_the_terminal_shows_the_screen_without_its_secrets() {
    let bench = Bench::new();
    let script = format!(r#"{REFERENCE} "$@"; printf 'used %s\n\033[?25l' "$AGENT_API_KEY""#);
    let own = format!("format = 1\ncontract = 2\nextends = 'reference'\nreach = ['{REFERENCE}']");
    fs::write(bench.path("m.toml"), own).unwrap();
    let outcome =
        bench.run(&["terminal::quit", "--runner", "m.toml", "--bin", bench.script(&script)]);
    outcome
        .code(1)
        .stdout(contains("left with a hidden cursor").and(contains("screen:   | used <api-key>")));
    assert_eq!(
        bench.report()["scenarios"][0]["results"][0]["violations"][0]["screen"][0],
        "used <api-key>"
    );
}

#[test]
fn a_task_is_submitted_again_if_the_runner_has_swallowed_the_key() {
    let bench = Bench::new();
    let swallows = "stty raw -echo; printf 'session-0> '; until [ \"$(head -c 1)\" = \"$(printf '\\r')\" ]; do :; done; \
         head -c 1 >/dev/null; printf 'got a second key'; exit 9";
    let outcome =
        bench.run(&["terminal::turn", "--bin", bench.script(swallows), "--timeout-scale", "0.3"]);
    outcome.code(3).stdout(contains("code 9").and(contains("got a second key")));
}

#[test]
fn a_dialog_at_the_start_is_answered_with_its_keys() {
    let bench = Bench::new();
    let script = format!(
        "case $1 in --agent-terminal) echo 'Trust it?'; read -r key; test \"$key\" = y || exit 9\n\
         printf '\\033[2J'; esac; exec '{REFERENCE}' \"$@\""
    );
    write_script(&bench.path("asking"), &script);
    let manifest = format!(
        "format = 1\ncontract = 2\nextends = 'reference'\nprogram = './asking'\n\
         reach = ['{REFERENCE}']\nterminal.dialog = {{ shows = 'Trust it', keys = \"y\\r\" }}"
    );
    fs::write(bench.path("m.toml"), manifest).unwrap();
    bench.run(&["--runner", "m.toml", "terminal::turn"]).success();
    assert_eq!(bench.result("run.completes")["verdict"], "pass");
}
