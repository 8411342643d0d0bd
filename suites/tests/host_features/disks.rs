//! Disks that are too small, run no programs, or are a sandbox's own. Mounting one takes namespaces.

use assert_cmd::assert::{Assert, OutputAssertExt};
use predicates::prelude::*;
use predicates::str::contains;

use crate::bench::{Bench, QUICK};
use crate::programs::RUNCERT;

pub const TESTS: &[crate::Test] = crate::tests![
    Namespaces: a_full_disk_under_the_output_folder_is_an_error_that_says_so,
    Namespaces: a_full_disk_costs_the_earlier_run_nothing_and_leaves_no_report,
    Namespaces: a_full_disk_under_the_cells_is_not_the_runners_failure,
    Namespaces: a_temp_folder_that_runs_no_programs_is_named,
    Namespaces: a_file_system_of_the_runners_own_sandbox_is_searched_and_can_be_unmounted,
    Namespaces: a_file_that_is_mounted_into_the_runners_own_sandbox_is_no_copy,
];

/// Runs the quick scenario with `folder` on a disk of `size`.
fn run_on_small_disk(folder: &str, size: &str, mischief: &str) -> Assert {
    let bench = Bench::new();
    let mount = format!(
        r#"mkdir -p {folder} && mount -t tmpfs -o size={size} tmpfs {folder} && exec "$@""#
    );
    let mut command = bench.command("unshare");
    command.args(["--map-root-user", "--mount", "sh", "-c", &mount, "sh"]);
    command.args([
        RUNCERT,
        "run",
        QUICK,
        "--isolation=subreaper",
        "--bin",
        bench.wrapper(mischief),
    ]);
    command.assert()
}

fn a_full_disk_under_the_output_folder_is_an_error_that_says_so() {
    // Each size runs out at another point, from the first evidence to the last report.
    for size in ["8k", "24k", "40k", "64k"] {
        let outcome = run_on_small_disk("out", size, ":");
        outcome.code(3).stderr(contains("No space left on device").and(contains("error: cannot")));
    }
}

fn a_full_disk_costs_the_earlier_run_nothing_and_leaves_no_report() {
    let bench = Bench::new();
    let script = format!(
        r#"mkdir out && mount -t tmpfs -o size=4m tmpfs out && "$1" run {QUICK} && cp -r out first || exit 9
        for room in 0 16k 48k 56k 60k 64k; do
            cat /dev/zero > out/filler; truncate -s "-$room" out/filler
            "$1" run {QUICK} && break; [ $? = 3 ] || exit 10
            [ -z "$(ls out | grep -v 'evidence\|filler')" ] || exit 11
            diff -r -x .runcert-sentinel first out/.earlier-run || exit 12
        done"#
    );
    let mut command = bench.command("unshare");
    command.args(["--map-root-user", "--mount", "sh", "-c", &script, "sh", RUNCERT]);
    command.assert().success().stderr(contains("No space left on device"));
}

fn a_full_disk_under_the_cells_is_not_the_runners_failure() {
    let outcome = run_on_small_disk("tmp", "32m", r#"cat /dev/zero > "$HOME/filler""#);
    outcome
        .code(3)
        .stdout(contains("the disk that holds the cells is full").and(contains("FAIL").not()));
}

fn a_temp_folder_that_runs_no_programs_is_named() {
    let bench = Bench::new();
    let mut command = bench.command("unshare");
    command.args(["-Urm", "sh", "-c", r#"mount -t tmpfs -o noexec none tmp && exec "$@""#, "sh"]);
    let outcome = command.args([RUNCERT, "run", QUICK, "--isolation", "subreaper"]).assert();
    outcome.code(3).stderr(contains("`noexec`")).stderr(contains("set TMPDIR"));
}

fn a_file_system_of_the_runners_own_sandbox_is_searched_and_can_be_unmounted() {
    let bench = Bench::new();
    for ending in ["true", "rm /tmp/deep/key", "umount /tmp"] {
        let script = bench.wrapper(&format!(
            r#"unshare -rm sh -ec 'mount -t tmpfs none /tmp; mkdir /tmp/deep; echo "$AGENT_API_KEY" >/tmp/deep/key; {ending}' || exit"#
        ));
        bench.run(&[QUICK, "--bin", script]).code(1).stdout(contains("/tmp/deep/key"));
        assert_eq!(bench.result("run.completes")["verdict"], "pass");
    }
}

fn a_file_that_is_mounted_into_the_runners_own_sandbox_is_no_copy() {
    let bench = Bench::new();
    for (put, verdict) in [("mount --no-canonicalize --bind", "pass"), ("cp", "fail")] {
        // The sandbox stays, so that it is searched while the mount is there.
        let script = bench.wrapper(&format!(
            r#"unshare -rm sh -ec 'mount -t tmpfs none /tmp; : >/tmp/shown; {put} .env /tmp/shown; sleep 5 &' >/dev/null 2>&1 || exit"#
        ));
        let _ = bench.run(&[QUICK, "--bin", script]);
        assert_eq!(bench.result("secret.at-rest")["verdict"], verdict);
    }
}
