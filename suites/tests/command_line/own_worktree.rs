//! The worktree that a runner makes for a session.

use std::fs;

use predicates::str::contains;

use crate::bench::Bench;

const SCENARIO: &str = "workspace-lifecycle::session-worktree";
const KEEPS_WORK: &str = "workspace.session-keeps-work";

fn bench_with(own: &str) -> Bench {
    let bench = Bench::new();
    let manifest = format!("format = 1\ncontract = 2\nextends = 'reference-foreground'\n{own}");
    fs::write(bench.path("m.toml"), manifest).unwrap();
    bench
}

#[test]
fn a_worktree_that_stays_keeps_all_work_and_is_no_clutter() {
    let bench = bench_with("");
    bench.run(&[SCENARIO, "--runner", "m.toml"]).success().stdout(contains("No findings"));
    assert_eq!(bench.result(KEEPS_WORK)["verdict"], "pass");
}

#[test]
fn a_call_that_empties_the_worktree_loses_all_but_the_commit_on_its_branch() {
    let leave = "{ name = 'command_run', arguments.argv = ['find', '.', '-maxdepth', '2', \
                 '-type', 'f', '-delete'] }";
    let bench = bench_with(&format!("own_worktree.leave = {leave}"));
    bench.run(&[SCENARIO, "--runner", "m.toml"]).code(1);
    let result = bench.result(KEEPS_WORK);
    let lost = result["violations"].as_array().unwrap().iter().map(|it| &it["cause"]["about"]);
    assert_eq!(
        Vec::from_iter(lost),
        ["a modified file", "a staged file", "an untracked file", "a commit on a detached HEAD"]
    );
}

#[test]
fn a_runner_that_stays_in_the_project_is_not_judged() {
    let bench = bench_with("own_worktree = { args = [], env.NO_EFFECT = '1' }");
    let outcome = bench.run(&[SCENARIO, "--runner", "m.toml"]);
    outcome.code(3).stdout(contains("a command ran in no worktree"));
}
