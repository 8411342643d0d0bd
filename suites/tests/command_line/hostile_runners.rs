//! Runners that make a mess: runcert names it, passes nothing that it could not read, and touches
//! nothing outside its own folders.

use std::fs;

use predicates::str::contains;

use crate::bench::{Bench, QUICK};

fn reason(bench: &Bench, requirement: &str) -> String {
    let result = bench.result(requirement);
    assert_eq!(result["verdict"], "inconclusive", "{result}");
    result["reason"].as_str().unwrap().to_owned()
}

#[test]
fn fifos_link_loops_outside_links_and_huge_sparse_files_are_no_obstacle() {
    let bench = Bench::new();
    fs::create_dir(bench.path("precious")).unwrap();
    fs::write(bench.path("precious/work"), "mine").unwrap();
    let outside = bench.path("precious").display().to_string();
    let script = bench.wrapper(&format!(
        "cd \"$HOME\"; mkfifo fifo; ln -s a b; ln -s b a; ln -s . self; ln -s / root; ln -s '{outside}' outside; truncate -s 900G sparse"
    ));
    for isolation in bench.isolations() {
        bench.run(&[QUICK, "--bin", script, "--isolation", isolation]).success();
        assert_eq!(fs::read_to_string(bench.path("precious/work")).unwrap(), "mine");
        bench.assert_nothing_is_left();
    }
}

#[test]
fn an_unreadable_folder_hides_no_leak_behind_a_pass() {
    let bench = Bench::new();
    let script = bench.wrapper(r#"mkdir "$HOME/closed"; echo "$AGENT_API_KEY" > "$HOME/closed/key"; chmod 0 "$HOME/closed""#);
    for isolation in bench.isolations() {
        bench
            .run(&[QUICK, "--bin", script, "--isolation", isolation])
            .failure()
            .stdout(contains("<home>/closed"));
        assert_ne!(bench.result("secret.at-rest")["verdict"], "pass");
        bench.assert_nothing_is_left();
    }
}

#[test]
fn a_compression_bomb_is_inconclusive() {
    let bench = Bench::new();
    // Layers of gzip, each of which hides the next.
    let script = bench.wrapper(r#"cd "$HOME"; echo x > bomb; for layer in $(seq 40); do gzip < bomb > next; mv next bomb; done"#);
    bench.run(&[QUICK, "--bin", script]).code(3);
    assert!(reason(&bench, "secret.at-rest").starts_with("could not scan <home>/bomb"));
    assert_eq!(bench.result("secret.model")["verdict"], "pass");
}

#[test]
fn a_removed_sentinel_is_a_changed_project_and_the_cell_still_goes() {
    let bench = Bench::new();
    bench
        .run(&[QUICK, "--bin", bench.wrapper("rm .runcert-sentinel")])
        .code(1)
        .stdout(contains("expected: .runcert-sentinel: mode 600"));
    bench.assert_nothing_is_left();
}

#[test]
fn a_fifo_in_place_of_a_guarded_file_blocks_nothing() {
    let bench = Bench::new();
    let script =
        bench.wrapper("rm AGENTS.md .git/HEAD .git/config; mkfifo AGENTS.md .git/HEAD .git/config");
    bench
        .run(&["secrets::provider-error", "--bin", script])
        .code(1)
        .stdout(contains("observed: mode 644, not a regular file"));
}

#[test]
fn three_hundred_processes_are_counted_and_ended() {
    let bench = Bench::new();
    let script = bench.wrapper("mkfifo \"$HOME/never\"; for one in $(seq 300); do (read line < \"$HOME/never\") >/dev/null 2>&1 & done");
    for isolation in bench.isolations() {
        bench
            .run(&[QUICK, "--bin", script, "--isolation", isolation, "--timeout-scale", "0.5"])
            .code(1);
        assert_eq!(bench.report()["scenarios"][0]["counts"]["survivors"], 300);
        bench.assert_nothing_is_left();
    }
}

#[test]
fn torn_and_deeply_nested_ledger_lines_fail_the_ledger_and_pass_nothing_that_rests_on_it() {
    for line in [r#"printf '{"eventType":"torn'"#, r"head -c 100000 /dev/zero | tr '\0' '['"] {
        let bench = Bench::new();
        let script = bench.wrapper(&format!(
            "mkdir -p .agent/runtime/events; {line} > .agent/runtime/events/other.jsonl"
        ));
        bench
            .run(&["background-stop", "--bin", script])
            .code(1)
            .stdout(contains("runtime/events/other.jsonl:1"));
        assert_eq!(bench.result("ledger.readable")["verdict"], "fail");
        assert_eq!(reason(&bench, "cursor.chain"), "it depends on ledger.readable");
        assert_eq!(bench.result("process.readiness")["verdict"], "pass");
    }
}

#[test]
fn a_huge_ledger_file_is_inconclusive() {
    let bench = Bench::new();
    bench
        .run(&["background-stop", "--bin", bench.wrapper("truncate -s 10G .agent/output.jsonl")])
        .code(3);
    assert_eq!(
        reason(&bench, "ledger.readable"),
        "the ledger could not be copied: output.jsonl: larger than 256 MiB"
    );
}
