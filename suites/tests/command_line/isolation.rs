//! What a cell keeps from a runner, and that it leaves nothing behind.

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::Path;

use assert_cmd::prelude::*;
use predicates::str::contains;

use crate::bench::{Bench, QUICK};
use crate::programs::REFERENCE;

const NOBODY: u32 = 65534;

#[test]
fn the_main_suite_passes_for_an_ordinary_user_in_each_isolation() {
    let bench = Bench::new();
    // The build folder may be closed to other users.
    for name in ["runcert", "runcert-probe", "runcert-reference"] {
        let built = Path::new(REFERENCE).with_file_name(name);
        bench.command("cp").arg(built).arg(name).assert().success();
    }
    for isolation in Bench::new().isolations() {
        let mut command = bench.command(bench.path("runcert"));
        if nix::unistd::geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        let outcome =
            command.args(["run", "--suite", "process-session", "--isolation", isolation]).assert();
        outcome.success().stdout(contains(format!("isolation: {isolation}")));
        bench.assert_nothing_is_left();
    }
}

#[test]
fn an_orphan_is_counted_and_then_ended_in_each_isolation() {
    let bench = Bench::new();
    let script = bench.wrapper("mkdir gone; (cd gone; rmdir ../gone; trap '' TERM HUP; while :; do sleep 60; done) >/dev/null 2>&1 &");
    for isolation in bench.isolations() {
        let outcome = bench.run(&[
            QUICK,
            "--bin",
            script,
            "--isolation",
            isolation,
            "--timeout-scale",
            "0.3",
        ]);
        outcome
            .code(1)
            .stdout(contains("cleanup.project-cwd"))
            .stdout(contains("cwd <project>/gone (deleted)"));
        bench.assert_nothing_is_left();
    }
}

#[test]
fn a_kept_cell_is_named_and_outlasts_the_next_run() {
    let bench = Bench::new();
    let outcome = bench.run(&[QUICK, "--keep"]).success();
    let [kept] = &bench.cells()[..] else { panic!("one cell is kept") };
    outcome.stderr(contains(kept.to_str().unwrap()));
    bench.run(&[QUICK]).success();
    assert!(
        fs::read_to_string(kept.join("cell/project/AGENTS.md")).unwrap().contains("one service")
    );
}

#[test]
fn two_runs_at_once_do_not_disturb_each_other() {
    let bench = Bench::new();
    let start = || {
        let mut command = bench.runcert();
        command
            .env_remove("RUNCERT_OUT")
            .args(["run", "process-session::timeout"])
            .stdout(std::process::Stdio::piped());
        command.spawn().unwrap()
    };
    for run in [start(), start()] {
        run.wait_with_output().unwrap().assert().success();
    }
    for name in ["reference", "reference-2"] {
        bench.runcert().args(["check", &format!("runcert-out/{name}")]).assert().success();
    }
    bench.assert_nothing_is_left();
}

#[test]
fn what_a_manifest_seeds_is_not_laid_at_the_runners_door() {
    let bench = Bench::new();
    let in_home = "files.'~/key'.text = '{{api_key}}'";
    let in_project = "files.key.text = '{{api_key}}'\nfiles.'AGENTS.md'.text = 'Other words'";
    for files in [in_home, in_project] {
        let manifest = bench.manifest(files);
        bench.run(&[QUICK, "--runner", manifest]).success();
        let copies = bench.wrapper(r#"cat key "$HOME/key" > "$HOME/copy" 2>/dev/null"#);
        let copied = bench.run(&[QUICK, "--runner", manifest, "--bin", copies]);
        copied.code(1).stdout(contains("breaks:   secret.at-rest"));
    }
}
