//! A scratch folder with its own temp and output folders, and runners made of shell scripts.

#![allow(dead_code, reason = "each test target uses a part")]

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use assert_cmd::assert::{Assert, OutputAssertExt};
use serde_json::Value;
use tempfile::TempDir;

use crate::programs::{EXTENDING, RUNCERT, before_reference, command_in, write_script};

/// A quick scenario in which a command runs.
pub const QUICK: &str = "secrets::ignored-dotenv";

pub struct Bench(TempDir);

impl Bench {
    pub fn new() -> Self {
        let bench = Self(tempfile::tempdir().unwrap());
        fs::set_permissions(bench.0.path(), Permissions::from_mode(0o777)).unwrap();
        fs::create_dir(bench.path("tmp")).unwrap();
        fs::set_permissions(bench.path("tmp"), Permissions::from_mode(0o777)).unwrap();
        bench
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = command_in(self.0.path(), program.as_ref());
        command.env("TMPDIR", self.path("tmp")).env("RUNCERT_OUT", "out");
        command
    }

    pub fn runcert(&self) -> Command {
        self.command(RUNCERT)
    }

    pub fn run(&self, arguments: &[&str]) -> Assert {
        self.runcert().arg("run").args(arguments).assert()
    }

    /// Writes `runner.sh`.
    pub fn script(&self, body: &str) -> &'static str {
        write_script(&self.path("runner.sh"), body);
        "./runner.sh"
    }

    /// The reference runner, which first does `mischief` in the project when it is handed a task.
    pub fn wrapper(&self, mischief: &str) -> &'static str {
        self.script(&before_reference(&format!(
            "if [ \"$1\" = --agent-enqueue ]; then\n{mischief}\nfi"
        )))
    }

    /// Writes the reference's manifest with `changes`.
    pub fn manifest(&self, changes: &str) -> &'static str {
        fs::write(self.path("runner.toml"), format!("{EXTENDING}{changes}\n")).unwrap();
        "runner.toml"
    }

    pub fn report(&self) -> Value {
        serde_json::from_slice(&fs::read(self.path("out/report.json")).unwrap()).unwrap()
    }

    /// The result of a requirement in the first scenario.
    pub fn result(&self, requirement: &str) -> Value {
        let results = self.report()["scenarios"][0]["results"].take();
        results
            .as_array()
            .unwrap()
            .iter()
            .find(|result| result["requirement"] == requirement)
            .unwrap()
            .clone()
    }

    pub fn cells(&self) -> Vec<PathBuf> {
        fs::read_dir(self.path("tmp")).unwrap().map(|entry| entry.unwrap().path()).collect()
    }

    /// The processes that were started from this bench's script.
    pub fn processes(&self) -> Vec<procfs::process::Process> {
        let script = self.path("runner.sh").display().to_string();
        let all = procfs::process::all_processes().unwrap().flatten();
        all.filter(|process| process.cmdline().is_ok_and(|argv| argv.contains(&script))).collect()
    }

    pub fn assert_nothing_is_left(&self) {
        assert_eq!(self.cells(), Vec::<PathBuf>::new());
        assert_eq!(self.processes().len(), 0);
    }

    /// The isolations that this host allows.
    pub fn isolations(&self) -> &'static [&'static str] {
        self.run(&[QUICK]).success();
        if self.report()["isolation"] == "namespaces" {
            &["namespaces", "subreaper"]
        } else {
            &["subreaper"]
        }
    }
}

pub fn stdout(outcome: &Assert) -> String {
    String::from_utf8_lossy(&outcome.get_output().stdout).into_owned()
}
