//! A user's files, which a runner in a cell must not reach.

#![allow(dead_code, reason = "each test target uses a part")]

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use assert_cmd::prelude::*;
use predicates::str::contains;
use runcert_harness::project::write_file;
use tempfile::TempDir;

use crate::bench::{Bench, QUICK, stdout};
use crate::programs::write_script;

pub const PRIVATE: &str = "the user's private words";

/// A user's home, outside `/tmp`. All of it is open to all, so that only the cell protects it.
pub struct Home(pub TempDir);

impl Home {
    pub fn new() -> Self {
        let home = Self(tempfile::tempdir_in("/var/tmp").unwrap());
        for name in ["notes", "work/.env"] {
            write_file(&home.path(name), PRIVATE, 0o666).unwrap();
        }
        ["", "notes", "work", "work/.env"].iter().for_each(|name| home.open_up(name));
        home
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn open_up(&self, name: &str) {
        fs::set_permissions(self.path(name), Permissions::from_mode(0o777)).unwrap();
    }

    /// What is printed about a script at `name` that does `mischief` and then gives up.
    pub fn run(&self, bench: &Bench, isolation: &str, name: &str, mischief: &str) -> String {
        let home = self.0.path().display();
        write_script(&self.path(name), &format!("h={home}\necho $({mischief}) over >&2; exit 1"));
        let mut command = bench.runcert();
        command.env("HOME", self.0.path()).args(["run", QUICK, "--isolation", isolation, "--bin"]);
        stdout(&command.arg(self.path(name)).assert().code(3).stdout(contains("over")))
    }
}
