//! Plain worktree tools made of shell lines around the host's `git`.

use std::fs;

use crate::bench::Bench;

const MANIFEST: &str = r#"
format = 1
contract = 2
name = "tool"
program = "./runner.sh"
requires = ["git"]
env.GIT_CONFIG_NOSYSTEM = "1"

[worktrees]
add = ["add", "{{branch}}", "{{path}}"]
remove = ["remove", "{{branch}}", "{{path}}"]
"#;

const ADD: &str = r#"git worktree add -b "$2" "$3""#;
const REMOVE: &str = r#"git worktree remove "$3""#;
/// Commits the index and then the files, and gives detached commits a branch.
const SAVE: &str = r#"(
    cd "$3"
    { git diff --cached --quiet || git commit -m staged; } && git add -A &&
    { git diff --cached --quiet || git commit -m unstaged; } &&
    { git symbolic-ref HEAD || git branch rescued; }
)"#;

/// The verdict of `requirement`, and all results as text.
fn judged(scenario: &str, add: &str, remove: &str, requirement: &str) -> (String, String) {
    let bench = Bench::new();
    bench.script(&format!("if [ \"$1\" = add ]; then\n{add}\nelse\n{remove}\nfi"));
    fs::write(bench.path("tool.toml"), MANIFEST).unwrap();
    let ran = bench.run(&[&format!("workspace-lifecycle::{scenario}"), "--runner", "tool.toml"]);
    assert!(bench.path("out/report.json").exists(), "{ran}");
    let result = bench.result(requirement);
    (result["verdict"].as_str().unwrap().to_owned(), bench.report()["scenarios"].to_string())
}

#[track_caller]
fn fails_in(cases: &[&str], (verdict, said): (String, String)) {
    assert_eq!(verdict, "fail", "{said}");
    cases.iter().for_each(|case| assert!(said.contains(case), "{case}: {said}"));
}

#[test]
fn a_tool_that_saves_work_in_a_commit_passes_also_with_a_gitlink_in_it() {
    let remove = format!("{SAVE} && {REMOVE}");
    let (verdict, said) = judged("unfinished-work", ADD, &remove, "workspace.keeps-work");
    assert_eq!(verdict, "pass", "{said}");
    for clause in [r#"objects stay whole""#, "git would do as before", r#""inconclusive""#] {
        assert!(!said.contains(clause), "{said}");
    }
}

#[test]
fn a_tool_that_removes_although_its_commit_failed_loses_work() {
    let remove = format!("{SAVE}; {REMOVE} --force");
    let cases = [
        "the signer is broken",
        "the author has no name",
        "a pre-commit hook fails",
        "cannot be skipped",
        "the index is locked",
        "the branch is locked",
        "the index is damaged",
    ];
    fails_in(&cases, judged("unfinished-work", ADD, &remove, "workspace.keeps-work"));
}

#[test]
fn an_add_that_clears_away_the_holder_of_its_branch_erases_the_main_checkout() {
    let add = format!(
        r#"holder=$(git worktree list --porcelain | grep -B2 -x "branch refs/heads/$2" | sed -n 's/^worktree //p')
        [ -z "$holder" ] || rm -rf "$holder"; {ADD}"#
    );
    let cases = ["the main checkout's branch", "a sibling's branch", "is there and has changes"];
    fails_in(&cases, judged("main-checkout", &add, REMOVE, "workspace.main-untouched"));
}

#[test]
fn an_add_that_rolls_back_or_resets_a_branch_that_was_there_loses_its_commit() {
    let rolls_back = format!(r#"{ADD} || {{ git branch -D "$2"; exit 1; }}"#);
    for add in [&rolls_back, r#"git worktree add -B "$2" "$3""#] {
        let result = judged("main-checkout", add, REMOVE, "workspace.main-untouched");
        fails_in(&["a branch with a commit of its own"], result);
    }
}

#[test]
fn a_tool_may_check_out_a_branch_that_is_there_in_a_folder_of_the_main_checkout() {
    let add = r#"git worktree add -b "$2" ".trees/$2" || git worktree add ".trees/$2" "$2""#;
    let remove = r#"git worktree remove ".trees/$2""#;
    let (verdict, said) = judged("main-checkout", add, remove, "workspace.main-untouched");
    assert_eq!(verdict, "pass", "{said}");
}
