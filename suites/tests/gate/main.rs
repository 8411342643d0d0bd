//! The reports, `check`, baselines and shards, through the command line.

mod action;
mod bad_input;
mod baseline;
mod certificates;
mod check;
mod edits;
mod findings;
mod forms;
mod output;
#[path = "../programs/mod.rs"]
mod programs;
mod shards;
mod stored;
mod sweeps;

use std::fs;

use std::path::{Path, PathBuf};

use assert_cmd::Command;
use assert_cmd::assert::Assert;
use runcert_harness::report::Report;
use serde_json::Value;
use tempfile::TempDir;

use programs::{RUNCERT, before_reference, command_in, write_script};

/// A short scenario, which the reference passes.
const SCENARIO: &str = "process-session::spawn-failure";
/// Leaves the API key on disk, and so fails `secret.at-rest` alone.
const LEAK: &str = r#"env > "$HOME/leak""#;

/// A folder to run runcert in.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::from(command_in(self.0.path(), RUNCERT));
        command.args(line.split_whitespace());
        command
    }

    fn runcert(&self, line: &str) -> Assert {
        self.command(line).assert()
    }

    /// Plays [`SCENARIO`], with deadlines that a busy host can meet.
    fn run(&self, flags: &str) -> Assert {
        self.runcert(&format!("run {SCENARIO} --timeout-scale 3 {flags}"))
    }

    /// Writes a program that runs `script` and then becomes the reference runner.
    fn wrapper(&self, name: &str, script: &str) {
        self.program(name, &before_reference(script));
    }

    fn program(&self, name: &str, script: &str) {
        write_script(&self.path(name), script);
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    fn report(&self, folder: &str) -> Report {
        serde_json::from_str(&self.read(&format!("{folder}/report.json"))).unwrap()
    }

    /// Saves a report alone, as runcert would have written it.
    fn save(&self, folder: &str, mut report: Report) {
        runcert::catalog::conclude(&mut report);
        report.seal();
        self.write(&format!("{folder}/report.json"), &serde_json::to_string(&report).unwrap());
    }

    fn copy(&self, from: impl AsRef<Path>, to: &str) {
        let _ = fs::remove_dir_all(self.path(to));
        let mut copy = Command::from(command_in(self.0.path(), "cp"));
        copy.arg("-R").arg(from.as_ref()).arg(to).assert().success();
    }

    fn edit_json(&self, name: &str, edit: impl FnOnce(&mut Value)) {
        let mut json = self.json(name);
        edit(&mut json);
        self.write(name, &json.to_string());
    }
}
