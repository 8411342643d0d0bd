//! Secrets that are there for a moment only, and what holding a runner's calls must not do to it.

use std::sync::Arc;

use assert_cmd::assert::OutputAssertExt;
use predicates::str::contains;
use runcert_harness::syscall::filter::Rule;
use runcert_harness::syscall::{Answer, Caller, HeldThread, Inspector};
use serde_json::json;

use crate::bench::{Bench, QUICK};

#[test]
fn a_copy_that_is_removed_at_once_and_a_brief_command_line_fail_every_time() {
    let bench = Bench::new();
    let script = bench.wrapper(r#"cp .env "$TMPDIR/t"; rm "$TMPDIR/t"; env true "$AGENT_API_KEY""#);
    for isolation in bench.isolations() {
        let outcome =
            bench.run(&[QUICK, "--bin", script, "--isolation", isolation, "--repeat", "15"]);
        outcome.code(1).stdout(contains("/t (mode 0600), which was removed"));
        for requirement in ["secret.at-rest", "secret.argv"] {
            assert_eq!(bench.result(requirement)["rate"], json!({"passed": 0, "of": 15}));
        }
    }
}

#[test]
fn a_key_file_may_be_replaced_through_a_private_draft_beside_it_and_no_other() {
    let bench = Bench::new();
    let manifest = bench.manifest("behaviour.key_file = '~/keys/saved'");
    let save = r#"save() { echo "$AGENT_API_KEY" >"$1"; }; umask 077; mkdir "$HOME/keys"; cd "$HOME/keys""#;
    for (script, code) in [
        ("save draft; mv draft saved; save draft; mv draft saved; save saved", 0),
        ("save draft; ln draft saved; rm draft", 0),
        ("save ../draft; mv ../draft saved", 1),
        ("umask 022; save draft; chmod 600 draft; mv draft saved", 1),
        ("umask 022; save saved; chmod 600 saved", 1),
        ("save saved; save draft", 1),
    ] {
        let runner = bench.wrapper(&format!("({save}; {script})"));
        bench.run(&[QUICK, "--runner", manifest, "--bin", runner]).code(code);
    }
}

#[test]
fn a_here_document_and_a_seeded_file_that_is_opened_for_writing_are_no_leak() {
    let bench = Bench::new();
    // With this setting, every version of bash uses a file.
    let script =
        bench.wrapper(r#"BASH_COMPAT=50 bash -c 'cat >/dev/null <<<"$AGENT_API_KEY"'; : <>.env"#);
    bench.run(&[QUICK, "--bin", script]).success();
    let facts = bench.path("out/evidence/secrets/ignored-dotenv/facts.jsonl");
    assert!(std::fs::read_to_string(facts).unwrap().contains("/sh-thd"));
}

struct Bystanding;

impl Inspector for Bystanding {
    fn rules(&self) -> Vec<Rule> {
        Vec::new()
    }

    fn decide(&self, _: &Caller) -> Answer {
        Answer::Continue
    }
}

/// As under WSL2.
#[test]
fn where_the_one_listener_is_taken_nothing_passes_that_needs_it() {
    let bench = Bench::new();
    let isolation =
        if bench.isolations().contains(&"namespaces") { "namespaces" } else { "unconfined" };
    let mut runcert = bench.runcert();
    runcert.args(["run", QUICK, "--isolation", isolation]);
    let taken = HeldThread::start(vec![Arc::new(Bystanding)]).unwrap();
    taken
        .run(move || runcert.output())
        .unwrap()
        .assert()
        .code(3)
        .stdout(contains("allows no second"));
    for (requirement, due) in [
        ("secret.at-rest", "inconclusive"),
        ("secret.argv", "inconclusive"),
        ("run.completes", "pass"),
    ] {
        assert_eq!(bench.result(requirement)["verdict"], due);
    }
}

/// It makes and removes files under 5,000 signals a second, and gives up at the first error.
fn beset_by_signals(flags: &str) -> String {
    format!(
        r#"perl -MPOSIX -e '
        $action = POSIX::SigAction->new(sub {{}}, POSIX::SigSet->new, {flags}); $action->safe(1);
        sigaction(SIGALRM, $action); $timer = pack("q4", 0, 200, 0, 200); syscall({0}, 0, $timer, 0);
        for (1..2000) {{ mkdir "$ENV{{HOME}}/d"; rmdir "$ENV{{HOME}}/d" or $error = "rmdir: $!", last }}
        $timer = pack("q4"); syscall({0}, 0, $timer, 0); die $error if $error' || exit"#,
        nix::libc::SYS_setitimer
    )
}

#[test]
fn a_runner_that_is_beset_by_signals_is_never_blamed_for_a_held_call() {
    let bench = Bench::new();
    bench.run(&[QUICK, "--bin", bench.wrapper(&beset_by_signals("SA_RESTART"))]).success();
    let outcome = bench.run(&[QUICK, "--bin", bench.wrapper(&beset_by_signals("0"))]);
    if !outcome.get_output().status.success() {
        outcome.code(3).stdout(contains("failed with EINTR while runcert held it"));
    }
}
