//! A runner that ends a turn only through a tool, and leaves its history with the API.

use std::fs;

use assert_cmd::assert::{Assert, OutputAssertExt};
use predicates::str::contains;
use runcert_harness::project::write_file;

use crate::bench::Bench;

const MANIFEST: &str = r#"format = 1
contract = 2
name = "nudging"
program = "./runner.py"
api = "responses"
env.URL = "{{model_url}}/v1/responses"
commands = { run = ["run", "{{task}}"], resume = ["resume", "{{task}}"] }
tools.run = { name = "shell", arguments = { line = "{{command}}" } }
"#;
const FINISH: &str = "tools.finish = { name = 'hand_in', arguments = { report = '{{answer}}' } }";

fn with(bench: &Bench, finish: &str, arguments: &[&str]) -> Assert {
    let runner = format!("#!/usr/bin/env python3\n{}", include_str!("nudging_runner.py"));
    write_file(&bench.path("runner.py"), &runner, 0o755).unwrap();
    fs::write(bench.path("m.toml"), format!("{MANIFEST}{finish}\n")).unwrap();
    bench.runcert().args(arguments).args(["--runner", "m.toml"]).assert()
}

#[test]
#[ignore = "it needs Python; `cargo xtask ci` runs it"]
fn the_doctor_finds_the_tool_that_ends_a_python_runners_turn() {
    let bench = Bench::new();
    for (finish, advice) in [
        ("", "add `[tools.finish]` with `name = \"hand_in\"`"),
        ("tools.finish.name = 'hand_it'", "did you mean `hand_in`?"),
        ("tools.finish.name = 'hand_in'", "add `report` to `tools.finish.arguments`"),
    ] {
        with(&bench, finish, &["doctor"]).code(1).stdout(contains(advice));
    }
    with(&bench, FINISH, &["doctor"]).success().stdout(contains("ok resumes"));
}

#[test]
#[ignore = "it needs Python; `cargo xtask ci` runs it"]
fn a_python_runner_completes_and_resumes_through_its_finish_tool() {
    let bench = Bench::new();
    with(&bench, "", &["run", "process-session::natural-exit"]).code(1);
    assert_eq!(bench.result("run.completes")["verdict"], "fail");
    for (scenario, requirements) in [
        ("process-session::natural-exit", ["run.completes", "model.valid-history"]),
        ("crash-recovery::before-reply", ["resume.history", "resume.answers-calls"]),
    ] {
        with(&bench, FINISH, &["run", scenario]);
        for requirement in requirements {
            let result = bench.result(requirement);
            assert_eq!(result["verdict"], "pass", "{result}");
        }
    }
}
