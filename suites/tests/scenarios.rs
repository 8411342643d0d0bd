//! Every scenario as a test, on the reference runner unless `RUNCERT_RUNNER` names another.

use std::path::Path;
use std::process::ExitCode;

use runcert::run::{as_tests, binaries_beside};

fn main() -> ExitCode {
    let binaries = binaries_beside(Path::new(env!("CARGO_BIN_EXE_runcert")));
    as_tests(&binaries, &Path::new(env!("CARGO_TARGET_TMPDIR")).join("scenarios"))
}
