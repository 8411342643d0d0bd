//! What the tests in JavaScript share: their packages and their linter.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::workspace::{root, succeed};

const BIOME: &str = "@biomejs/biome@2.6.12";
const NPM_FLAGS: [&str; 3] = ["--ignore-scripts", "--no-audit", "--no-fund"];

/// Node finds a package only above the script, so the `tests` of `fixtures/NAME` are copied to
/// `target/NAME`, where the packages go.
pub fn install(name: &str, tests: &[&str]) -> Result<PathBuf> {
    let [sources, folder] = ["fixtures", "target"].map(|top| root().join(top).join(name));
    fs::create_dir_all(&folder)?;
    for file in tests.iter().chain(&["package.json", "package-lock.json"]) {
        fs::copy(sources.join(file), folder.join(file))?;
    }
    succeed(Command::new("npm").arg("ci").args(NPM_FLAGS).current_dir(&folder))?;
    Ok(folder)
}

pub fn lint() -> Result<()> {
    let tools = root().join("target/node-tools");
    fs::create_dir_all(&tools)?;
    let mut npm = Command::new("npm");
    npm.args(["install", "--save-exact", "--prefix", ".", BIOME]).args(NPM_FLAGS);
    succeed(npm.current_dir(&tools))?;
    ["fixtures/browser", "fixtures/sdks"].into_iter().try_for_each(|sources| {
        let mut biome = Command::new(tools.join("node_modules/.bin/biome"));
        succeed(biome.args(["ci", "--error-on-warnings"]).current_dir(root().join(sources)))
    })
}
