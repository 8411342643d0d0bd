//! `cargo xtask ci`: all that a change must pass.

use std::path::Path;
use std::process::Command;
use std::thread;

use anyhow::Result;

use crate::e2e::runcert_run;
use crate::workspace::{build_runcert_with, cargo, root, succeed};
use crate::{javascript, python, runners};

pub fn run() -> Result<()> {
    succeed(&mut cargo(&["fmt", "--all", "--check"]))?;
    let clippy = ["clippy", "--workspace", "--all-targets", "--locked", "--", "--deny", "warnings"];
    beside(|| python::lint().and_then(|()| javascript::lint()), || succeed(&mut cargo(&clippy)))?;
    // The tests' own build, since one of a single package would compile much of it again.
    let runcert = build_runcert_with(&["--workspace", "--all-targets"])?;
    beside(
        || runners::install(&runcert, &["codex".to_owned()]),
        // Most tests wait for a runner, so more of them than there are cores run at once.
        || succeed(cargo(&["test", "--workspace"]).env("RUST_TEST_THREADS", "4")),
    )?;
    beside(
        || succeed(Command::new(runcert.with_file_name("runcert-defects")).arg("--build-only")),
        || python::certify(&runcert),
    )?;
    drive_codex(&runcert)
}

/// For two jobs of which one mostly waits.
fn beside(
    aside: impl FnOnce() -> Result<()> + Send,
    main: impl FnOnce() -> Result<()>,
) -> Result<()> {
    thread::scope(|scope| {
        let aside = scope.spawn(aside);
        main().and(aside.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// A harness that only passes its own reference proves nothing.
fn drive_codex(runcert: &Path) -> Result<()> {
    let mut run = runcert_run(runcert);
    run.args(["--suite", "process-session", "--runner", "codex", "--baseline"]);
    succeed(run.arg(root().join("fixtures/manifests/baselines/codex.toml")))
}
