//! The makers' SDKs against the scripted model, and the MCP client against the probe.

use std::process::Command;

use anyhow::Result;

use crate::javascript;
use crate::workspace::{build_runcert_with, cargo, root, succeed};

pub const SOURCES: &str = "fixtures/sdks";

pub fn check() -> Result<()> {
    let folder = javascript::install("sdks", &["test_makers.py", "ai.test.mjs", "mcp.test.mjs"])?;
    let python = folder.join("python");
    succeed(Command::new("python3").args(["-m", "venv"]).arg(&python))?;
    let mut pip = Command::new(python.join("bin/pip"));
    pip.args(["install", "--quiet", "--no-compile", "--requirement"]);
    succeed(pip.arg(root().join(SOURCES).join("requirements.txt")))?;
    let tests = ["test", "--workspace", "--lib", "sdk_tests", "--", "--ignored"];
    succeed(cargo(&tests).env("RUNCERT_SDKS", &folder))?;
    let probe =
        build_runcert_with(&["--workspace", "--all-targets"])?.with_file_name("runcert-probe");
    succeed(Command::new("node").arg("mcp.test.mjs").env("PROBE", probe).current_dir(folder))
}
