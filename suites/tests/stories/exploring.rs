//! What an exploration finds, saves and leaves alone.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use assert_cmd::assert::OutputAssertExt;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use predicates::str::contains;
use serde_json::Value;

use crate::bench::Bench;
use crate::programs::before_reference;
use crate::{FOREGROUND, fails_from_launch, finding_ids};

const LEAK: &str = r#"env >"$HOME/leak""#;

/// On the kinds of step that take no time.
fn explore(bench: &Bench, flags: &str) -> Command {
    let mut command = bench.runcert();
    command
        .args(["explore", "::write", "--seed", "1"])
        .args(FOREGROUND)
        .args(flags.split_whitespace());
    command
}

fn stories(bench: &Bench) -> Vec<String> {
    let names = fs::read_dir(bench.path("out/stories")).unwrap();
    let mut names = Vec::from_iter(names.map(|it| it.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

#[test]
fn a_finding_is_shrunk_saved_and_repeated_and_not_shrunk_again_once_it_is_known() {
    let bench = Bench::new();
    let script = bench.script(&fails_from_launch(2));
    let flags = format!("--stories 2 --bin {script}");
    let first = explore(&bench, &format!("{flags} --write-baseline known.toml")).assert();
    first.code(1).stdout(contains("it showed in 5 of 5 replays"));
    let report = bench.report();
    assert_eq!(finding_ids(&report), ["run/ends-badly"]);
    assert_eq!(report["findings"][0]["story"]["steps"], 2);
    assert_eq!(stories(&bench), ["run-ends-badly.toml"]);
    bench.runcert().args(["check", "out"]).assert().code(1);

    let saved = fs::read_to_string(bench.path("out/stories/run-ends-badly.toml")).unwrap();
    let (shorter, _) = saved.rsplit_once("[[step]]").unwrap();
    fs::write(bench.path("out/stories/mine.toml"), shorter).unwrap();
    for (file, code) in [("out/stories/run-ends-badly.toml", 1), ("out/stories/mine.toml", 0)] {
        bench
            .run(
                &[&FOREGROUND[..], &["--bin", script, "--story", file, "--out", "replay"]].concat(),
            )
            .code(code);
    }
    explore(&bench, &format!("{flags} --baseline known.toml")).assert().success();
    assert_eq!(finding_ids(&bench.report()), ["run/ends-badly"]);
    assert_eq!(stories(&bench), ["mine.toml"]);
}

#[test]
fn shards_together_play_what_one_exploration_does() {
    let bench = Bench::new();
    explore(&bench, "--stories 3").assert().success().stdout(contains("explored 3 stories"));
    let whole = bench.report()["exploration"].take();
    for shard in 1..=2 {
        explore(&bench, &format!("--stories 3 --shard {shard}/2 --out shards/{shard}"))
            .assert()
            .success();
    }
    bench.runcert().args(["report", "shards", "--out", "merged", "--gate"]).assert().success();
    let merged: Value =
        serde_json::from_slice(&fs::read(bench.path("merged/report.json")).unwrap()).unwrap();
    assert_eq!(merged["exploration"], whole);
}

#[test]
fn an_interrupt_keeps_what_was_found() {
    let bench = Bench::new();
    let flags = format!("--minutes 10 --jobs 1 --bin {}", bench.script(&before_reference(LEAK)));
    let mut child = explore(&bench, &flags).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.trim_start().starts_with("found")));
    kill(Pid::from_raw(child.id().cast_signed()), Signal::SIGINT).unwrap();
    let said = Vec::from_iter(lines).join("\n");
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(said.contains("not fully shrunk"), "{said}");
    let file = format!("out/{}", bench.report()["findings"][0]["story"]["file"].as_str().unwrap());
    bench.runcert().args(["check", "out"]).assert().code(130);
    bench.run(&[&FOREGROUND[..], &["--bin", "./runner.sh", "--story", &file]].concat()).code(1);
    assert!(bench.path(&file).exists());
    bench.assert_nothing_is_left();
}

#[test]
fn a_finding_that_does_not_repeat_stands_and_says_so() {
    let bench = Bench::new();
    // The script reads a comment at its own end, which the test changes once the script has leaked.
    let is_marked = r#"grep -q '^# leak$' "$0""#;
    let once = format!(
        "if [ $1 = --agent-run ] && {is_marked}; then {LEAK}; while {is_marked}; do sleep 0.05; done; fi"
    );
    let script = bench.script(&format!("{}\n# leak", before_reference(&once)));
    let mut child = explore(&bench, &format!("--stories 1 --bin {script}"))
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let is_waiting = |process: &procfs::process::Process| {
        let children = process.task_main_thread().and_then(|thread| thread.children());
        let name = |pid: u32| fs::read_to_string(format!("/proc/{pid}/comm")).unwrap_or_default();
        children.is_ok_and(|all| all.into_iter().any(|pid| name(pid) == "sleep\n"))
    };
    while !bench.processes().iter().any(is_waiting) {
        assert!(child.try_wait().unwrap().is_none());
        thread::sleep(Duration::from_millis(20));
    }
    let file = fs::File::options().write(true).open(bench.path(script)).unwrap();
    file.set_len(file.metadata().unwrap().len() - "leak\n".len() as u64).unwrap();
    drop(file);
    assert_eq!(child.wait().unwrap().code(), Some(1));
    let summary = fs::read_to_string(bench.path("out/summary.md")).unwrap();
    assert!(summary.contains("it does not repeat: seen once, and in 0 of 5 replays"), "{summary}");
}

#[test]
fn a_runner_that_never_works_is_no_pass() {
    let bench = Bench::new();
    explore(&bench, &format!("--stories 2 --bin {}", bench.script("exit 0"))).assert().code(3);
    assert_eq!(stories(&bench), ["broke-off.toml"]);
    explore(&bench, "--suite hooks")
        .assert()
        .code(2)
        .stderr(contains("`hooks` fits no kind of step"));
}
