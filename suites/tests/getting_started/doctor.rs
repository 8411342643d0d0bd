//! The reference runner, described rightly and with one thing wrong.

use assert_cmd::assert::Assert;
use predicates::prelude::*;
use predicates::str::{contains, is_match};

use crate::programs::{REFERENCE, write_script};
use crate::{EXTENDING, folder_with, runcert};

/// Tables whose trials take long, and which a test of one wrong key can do without.
const SLOW_TO_TRY: &str = "without = ['resources', 'retained', 'workspaces', 'mcp', 'hook', 'deny', \
    'read_only', 'sandbox', 'acp', 'terminal', 'tools.subagent', 'tools.edit', 'tools.write']";

fn doctor(own: &str) -> Assert {
    let folder = folder_with(format!("{EXTENDING}{own}\n"));
    runcert(folder.path()).args(["doctor", "--runner", "m.toml"]).assert()
}

fn finds(own: &str, step: &str, advice: &str) -> Assert {
    doctor(&format!("{SLOW_TO_TRY}\n{own}"))
        .code(1)
        .stdout(contains(format!("problem {step}")))
        .stdout(contains(advice))
}

#[test]
fn a_fitting_manifest_passes_each_step_and_no_secret_is_shown() {
    doctor("")
        .success()
        .stdout(contains("ok `tools.terminate` works").and(contains("ok resumes")))
        .stdout(contains("offered: command_run(argv"))
        .stdout(contains("FIXTURE_READY challenge=").and(is_match("=[0-9a-f]{36}").unwrap().not()))
        .stdout(contains("/project").not())
        .stdout(contains("Next: runcert run --runner m.toml"));
}

#[test]
fn a_refused_argument_is_shown_with_the_runners_words() {
    let found = finds("commands.run = ['--nonsense']", "launches", "correct `commands.run`");
    found.stdout(contains("the stderr of `run`").and(contains("reaches the model").not()));
}

#[test]
fn the_wrong_api_is_told_from_the_route() {
    finds("api = 'messages'", "reaches the model", "set `api = \"chat-completions\"`");
}

#[test]
fn a_tool_that_is_not_offered_gets_the_nearest_name() {
    finds("tools.run.name = 'comand_run'", "offers", "did you mean `command_run`?");
}

#[test]
fn an_output_extractor_that_misses_is_named() {
    finds("results.output.pointer = '/stdout'", "`tools.run`", "make `results.output` find");
}

#[test]
fn a_kept_value_that_is_not_found_is_named() {
    let own = "tools.start.keep.process.pointer = '/id'";
    finds(own, "`tools.start`", "make `tools.start.keep.process` find");
}

#[test]
fn a_session_extractor_that_misses_is_named() {
    finds("commands.session.pointer = '/thread'", "resumes", "make `commands.session` find");
}

#[test]
fn a_timeout_extractor_that_misses_is_named_and_a_missing_table_proposed() {
    let own = "results.timed_out = { regex = 'tmied' }";
    let found = finds(own, "a timeout works", "`results.timed_out`");
    found.stdout(contains("for more suites, add under `[tools]`: edit = "));
}

#[test]
fn a_ledger_name_that_the_runner_does_not_write_gets_the_nearest() {
    let own = "ledger.completion = 'agent.runtime.run.complete'";
    finds(own, "the names in `[ledger]`", "`ledger.completion`: the ledger has no");
}

#[test]
fn a_session_id_that_is_printed_only_at_the_end_is_refused() {
    let manifest = "format = 1\ncontract = 2\nextends = 'reference-foreground'\nprogram = './late'";
    let foreground = SLOW_TO_TRY.replace("'resources', 'retained', 'workspaces', ", "");
    let folder = folder_with(format!("{manifest}\n{foreground}"));
    let late = format!("said=$({REFERENCE} \"$@\"); code=$?; printf '%s\\n' \"$said\"; exit $code");
    write_script(&folder.path().join("late"), &late);
    let found = runcert(folder.path()).args(["doctor", "--runner", "m.toml"]).assert().code(1);
    found.stdout(contains("a kill loses an id that is printed only at the end"));
}

#[test]
fn keys_that_do_nothing_and_an_overlay_that_makes_it_ask_nothing_are_named() {
    let rest = SLOW_TO_TRY.replace("'acp', 'terminal'", "'acp.asking.env'");
    let found = doctor(&format!("{rest}\nterminal.interrupt = 'x'\nterminal.quit = 'x'")).code(1);
    found
        .stdout(contains("problem `terminal.interrupt`").and(contains("problem `terminal.quit`")))
        .stdout(contains("problem `[acp.asking]`").and(contains("ok `[acp]` leads through")));
}
