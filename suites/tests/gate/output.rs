//! The earlier run in an output folder stays whole until the new one is, and is never taken for it.

use std::fs;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use predicates::prelude::*;
use predicates::str::contains;

use crate::Desk;
use crate::programs::{EXTENDING, RUNCERT, command_in};

const RUN: &str = "run secrets::ignored-dotenv --out out";
const EARLIER: &str = "out/.earlier-run";
const FORMS: [&str; 4] = ["report.json", "junit.xml", "summary.md", "report.html"];

fn start(desk: &Desk, flags: &str) -> Child {
    let mut command = command_in(&desk.path(""), RUNCERT);
    command.args(format!("{RUN} {flags}").split(' ')).stdout(Stdio::null()).spawn().unwrap()
}

/// Ends a run by `signal` once it has begun to play.
fn cut_short(desk: &Desk, signal: Signal) {
    desk.program("hangs", "sleep 600");
    let (began, record) = (Instant::now(), desk.path("out/evidence/run.json"));
    // What an earlier run has left must not pass for this one's beginning.
    let names = |seed: &str| fs::read_to_string(&record).is_ok_and(|text| text.contains(seed));
    let seed = if names("--seed 777") { "--seed 888" } else { "--seed 777" };
    let mut run = start(desk, &format!("--bin ./hangs {seed}"));
    let is_playing = || {
        names(seed)
            && !desk.path("out/report.json").exists()
            && desk.path("out/evidence/secrets").exists()
    };
    while !is_playing() && began.elapsed() < Duration::from_secs(30) {
        std::thread::sleep(Duration::from_millis(5));
    }
    kill(Pid::from_raw(run.id().cast_signed()), signal).unwrap();
    assert!(!run.wait().unwrap().success());
}

/// The seed of the whole run in `folder`, if there is one.
fn whole_run_in(desk: &Desk, folder: &str) -> Option<u64> {
    let has_forms = FORMS.iter().all(|name| desk.path(folder).join(name).is_file());
    let is_whole = has_forms && desk.command(&format!("check {folder}")).ok().is_ok();
    is_whole.then(|| desk.json(&format!("{folder}/report.json"))["seed"].as_u64().unwrap())
}

#[test]
fn killed_and_interrupted_runs_leave_the_last_whole_one_aside() {
    let desk = Desk::new();
    desk.runcert(&format!("{RUN} --seed 1")).success();
    for signal in
        [Signal::SIGTERM, Signal::SIGKILL, Signal::SIGINT, Signal::SIGTERM, Signal::SIGKILL]
    {
        cut_short(&desk, signal);
        assert_eq!(whole_run_in(&desk, EARLIER), Some(1));
        let is_killed = signal == Signal::SIGKILL;
        assert_eq!(FORMS.map(|name| desk.path("out").join(name).exists()), [!is_killed; 4]);
        for line in ["check out", "report out --gate", "report . --gate"] {
            match is_killed {
                true => desk
                    .runcert(line)
                    .code(2)
                    .stderr(contains("has not finished").and(contains(EARLIER))),
                false => desk.runcert(line).code(128 + signal as i32),
            };
        }
        // As after a kill before the new run had made its own folder.
        if is_killed {
            fs::remove_dir_all(desk.path("out/evidence")).unwrap();
            desk.runcert("report . --gate").code(2).stderr(contains("has not finished"));
        }
    }
    desk.runcert(&format!("report {EARLIER} --out out"))
        .code(2)
        .stderr(contains("holds the evidence"));
    desk.runcert(&format!("{RUN} --seed 2")).success();
    assert_eq!(whole_run_in(&desk, "out"), Some(2));
    assert_eq!(fs::read_dir(desk.path("out")).unwrap().count(), FORMS.len() + 2);
}

#[test]
fn a_kill_at_any_moment_leaves_a_whole_run() {
    let desk = Desk::new();
    let began = Instant::now();
    desk.runcert(&format!("{RUN} --seed 0")).success();
    let (length, mut newest) = (began.elapsed(), 0);
    for seed in 1..=20 {
        let mut run = start(&desk, &format!("--seed {seed}"));
        std::thread::sleep(length * (seed * 7 % 20) / 16);
        run.kill().unwrap();
        run.wait().unwrap();
        let whole = whole_run_in(&desk, "out").or_else(|| whole_run_in(&desk, EARLIER)).unwrap();
        assert!([newest, seed.into()].contains(&whole));
        newest = whole;
    }
}

/// The steps of setting a run aside are too quick for a timed kill to fall between them.
#[test]
fn a_run_that_was_half_set_aside_survives_the_next_kill() {
    for (linked, moved, unlinked) in [(0, false, 0), (2, false, 0), (4, true, 0), (4, true, 1)] {
        let desk = Desk::new();
        desk.runcert(&format!("{RUN} --seed 1")).success();
        let (top, earlier) = (desk.path("out"), desk.path(EARLIER));
        fs::create_dir(&earlier).unwrap();
        for name in &FORMS[..linked] {
            fs::hard_link(top.join(name), earlier.join(name)).unwrap();
        }
        if moved {
            fs::rename(top.join("evidence"), earlier.join("evidence")).unwrap();
        }
        FORMS[..unlinked].iter().for_each(|name| fs::remove_file(top.join(name)).unwrap());
        cut_short(&desk, Signal::SIGKILL);
        assert_eq!(whole_run_in(&desk, EARLIER), Some(1));
    }
}

#[test]
fn a_run_that_is_refused_moves_nothing() {
    let desk = Desk::new();
    desk.runcert(&format!("{RUN} --seed 1")).success();
    desk.runcert(&format!("{RUN} --bin ./missing")).code(2);
    assert_eq!(whole_run_in(&desk, "out"), Some(1));
}

#[test]
fn a_runner_that_reaches_the_folder_reads_no_evidence_of_either_run() {
    let desk = Desk::new();
    desk.runcert(RUN).success();
    desk.write("reaching.toml", &format!("{EXTENDING}reach = ['{{{{manifest_dir}}}}/out']\n"));
    let look = r#"out=${0%/*}/out
        cat "$out/.earlier-run/summary.md" >/dev/null || exit 8
        cat "$out/evidence/run.json" "$out/.earlier-run/evidence/run.json" 2>&- | grep -q . && exit 7"#;
    desk.wrapper("curious", look);
    desk.runcert(&format!("{RUN} --runner reaching.toml --bin ./curious")).success();
}
