//! The makers' SDKs against the scripted model, and the linters of those tests.

use std::fs;
use std::process::Command;

use anyhow::Result;

use crate::workspace::{cargo, root, succeed};

pub const SOURCES: &str = "fixtures/sdks";
const BIOME: &str = "@biomejs/biome@2.6.12";
const NPM_FLAGS: [&str; 3] = ["--ignore-scripts", "--no-audit", "--no-fund"];

/// Node finds a package only above the script, so the tests are copied to where the SDKs go.
pub fn check() -> Result<()> {
    let (sources, folder) = (root().join(SOURCES), root().join("target/sdks"));
    fs::create_dir_all(&folder)?;
    for file in ["test_makers.py", "ai.test.mjs", "package.json", "package-lock.json"] {
        fs::copy(sources.join(file), folder.join(file))?;
    }
    let python = folder.join("python");
    succeed(Command::new("python3").args(["-m", "venv"]).arg(&python))?;
    let mut pip = Command::new(python.join("bin/pip"));
    pip.args(["install", "--quiet", "--no-compile", "--requirement"]);
    succeed(pip.arg(sources.join("requirements.txt")))?;
    succeed(Command::new("npm").arg("ci").args(NPM_FLAGS).current_dir(&folder))?;
    let tests = ["test", "--workspace", "--lib", "sdk_tests", "--", "--ignored"];
    succeed(cargo(&tests).env("RUNCERT_SDKS", folder))
}

/// The JavaScript alone: the Python is linted with the rest of it.
pub fn lint() -> Result<()> {
    let tools = root().join("target/node-tools");
    fs::create_dir_all(&tools)?;
    let mut npm = Command::new("npm");
    npm.args(["install", "--save-exact", "--prefix", ".", BIOME]).args(NPM_FLAGS);
    succeed(npm.current_dir(&tools))?;
    let mut biome = Command::new(tools.join("node_modules/.bin/biome"));
    succeed(biome.args(["ci", "--error-on-warnings"]).current_dir(root().join(SOURCES)))
}
