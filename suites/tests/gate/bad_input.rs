//! A file that is no report or evidence is refused by name, in little memory and time.

use std::fs::{self, File};
use std::time::Duration;

use assert_cmd::Command;
use nix::sys::stat::Mode;
use predicates::prelude::*;
use predicates::str::contains;
use runcert_harness::evidence::sha256_file;
use serde_json::json;

use crate::Desk;
use crate::programs::{RUNCERT, command_in};

const PLAY: &str = "out/evidence/process-session/spawn-failure";
const MEMORY_KIB: u32 = 400 << 10;

fn run_and_keep_a_copy() -> Desk {
    let desk = Desk::new();
    desk.run("--out original").success();
    desk.copy("original", "out");
    desk
}

fn refused(desk: &Desk, file: &str, cause: &str) {
    for line in ["check out", "report out --gate"] {
        Command::from(command_in(desk.0.path(), "sh"))
            .args(["-c", &format!("ulimit -d {MEMORY_KIB}; exec \"$0\" {line}"), RUNCERT])
            .timeout(Duration::from_secs(30))
            .assert()
            .code(2)
            .stderr(contains(file).and(contains(cause)))
            .stderr(predicate::function(|said: &str| said.len() < 2000));
    }
    desk.copy("original", "out");
}

#[test]
fn a_fifo_or_a_huge_file_in_any_place() {
    let desk = run_and_keep_a_copy();
    let of_run = ["report.json", "summary.md", "evidence/run.json", "evidence/package.sha256"];
    let of_play = ["index.json", "facts.jsonl", "model/0001.json"];
    let of_play = of_play.map(|name| format!("{PLAY}/{name}"));
    for file in of_run.map(|name| format!("out/{name}")).iter().chain(&of_play) {
        File::create(desk.path(file)).unwrap().set_len(20 << 30).unwrap();
        refused(&desk, file, "larger than the limit");
        fs::remove_file(desk.path(file)).unwrap();
        nix::unistd::mkfifo(&desk.path(file), Mode::S_IRWXU).unwrap();
        refused(&desk, file, "not a regular file");
    }
}

#[test]
fn a_flood_of_small_values_or_one_long_one() {
    let desk = run_and_keep_a_copy();
    for file in ["out/report.json", "out/evidence/run.json", &format!("{PLAY}/index.json")] {
        for value in [r#"{"a":0},"#, "0,", "["] {
            let flood = value.repeat((30 << 20) / value.len());
            desk.write(file, &format!(r#"{{"format": 1, "more": [{flood}0]}}"#));
            refused(&desk, file, "JSON values");
        }
        desk.edit_json(file, |json| json["format"] = "long ".repeat(1 << 20).into());
        refused(&desk, file, "expected u32");
    }
    desk.edit_json("out/evidence/run.json", |run| {
        run["plays"] = json!(vec![&run["plays"][0]; 50_000]);
    });
    refused(&desk, "run.json", "twice");
}

#[test]
fn bad_facts_whose_digest_was_made_to_fit() {
    let desk = run_and_keep_a_copy();
    let facts = format!("{PLAY}/facts.jsonl");
    let refused_although_listed = |cause| {
        let digest = sha256_file(&desk.path(&facts)).unwrap();
        desk.edit_json(&format!("{PLAY}/index.json"), |index| {
            index["files"]["facts.jsonl"] = digest.into();
        });
        refused(&desk, &facts, cause);
    };
    let line = |fact: &str| format!("{{\"at_us\":0,\"kind\":\"a\",\"fact\":{fact}}}\n");
    let wide = line(&format!("[{}0]", "{},".repeat(10 << 20)));
    for flood in ["\n".repeat(30 << 20), line("0").repeat(1 << 20), wide] {
        desk.write(&facts, &(desk.read(&facts) + &flood));
        refused_although_listed("JSON values");
    }
    File::create(desk.path(&facts)).unwrap().set_len(500 << 20).unwrap();
    refused_although_listed("line 1: it is longer than the limit");
}
