//! The Python runner's checks: its linter, its type checker, and the suite that it must pass.
//! The tests in Python get the same linter.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::e2e::runcert_run;
use crate::workspace::{cargo, root, succeed};

const RUNNER: &str = "fixtures/python-runner";

pub fn lint() -> Result<()> {
    let (runner, tools) = (root().join(RUNNER), root().join("target/python-tools"));
    let tool = |name: &str, arguments: &[&str]| {
        succeed(Command::new(tools.join("bin").join(name)).args(arguments).current_dir(&runner))
    };
    succeed(Command::new("python3").args(["-m", "venv"]).arg(&tools))?;
    tool("pip", &["install", "--quiet", "--requirement", "requirements-dev.txt"])?;
    let tests = [crate::sdks::SOURCES, "suites/tests"].map(|folder| format!("../../{folder}"));
    let sources = ["--config", "pyproject.toml", ".", &tests[0], &tests[1]];
    tool("ruff", &[&["format", "--check"], &sources[..]].concat())?;
    tool("ruff", &[&["check"], &sources[..]].concat())?;
    tool("mypy", &["--strict"])
}

pub fn certify(runcert: &Path) -> Result<()> {
    succeed(&mut cargo(&[
        "test",
        "--workspace",
        "--test",
        "command_line",
        "--",
        "--ignored",
        "python",
    ]))?;

    let mut suite = runcert_run(runcert);
    succeed(
        suite
            .args(["--suite", "process-session", "--runner"])
            .arg(root().join(RUNNER).join("runcert.toml")),
    )
}
