//! How the tests start programs, and write runners of their own.

#![allow(dead_code, reason = "each test target uses a part")]

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

pub const RUNCERT: &str = env!("CARGO_BIN_EXE_runcert");
pub const REFERENCE: &str = env!("CARGO_BIN_EXE_runcert-reference");
/// The top of a manifest. It has three lines, so what follows begins on line 4.
pub const EXTENDING: &str = "format = 1\ncontract = 1\nextends = \"reference\"\n";

/// It gets `PATH` alone, since the caller's `RUNCERT_` variables would act as flags.
pub fn command_in(folder: &Path, program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    command
}

pub fn write_script(path: &Path, body: &str) {
    runcert_harness::project::write_file(path, &format!("#!/bin/sh\n{body}\n"), 0o755).unwrap();
    // Whatever the umask, a cell's user has to read it.
    fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
}

/// The body of a script that does something `first`, and then becomes the reference runner.
pub fn before_reference(first: &str) -> String {
    format!("{first}\nexec {} \"$@\"", shlex::try_quote(REFERENCE).unwrap())
}
