//! The makers' SDKs against the scripted model.

use std::process::Command;

use anyhow::Result;

use crate::javascript;
use crate::workspace::{cargo, root, succeed};

pub const SOURCES: &str = "fixtures/sdks";

pub fn check() -> Result<()> {
    let folder = javascript::install("sdks", &["test_makers.py", "ai.test.mjs"])?;
    let python = folder.join("python");
    succeed(Command::new("python3").args(["-m", "venv"]).arg(&python))?;
    let mut pip = Command::new(python.join("bin/pip"));
    pip.args(["install", "--quiet", "--no-compile", "--requirement"]);
    succeed(pip.arg(root().join(SOURCES).join("requirements.txt")))?;
    let tests = ["test", "--workspace", "--lib", "sdk_tests", "--", "--ignored"];
    succeed(cargo(&tests).env("RUNCERT_SDKS", folder))
}
