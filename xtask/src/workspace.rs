//! The checkout, and cargo in it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies in the checkout")
}

pub fn cargo(arguments: &[&str]) -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.args(arguments).current_dir(root());
    // `cargo run` sets these for xtask. Some build scripts watch them, and would run again.
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    for name in names
        .filter(|name| ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|own| name.starts_with(own)))
    {
        cargo.env_remove(name);
    }
    cargo
}

pub fn succeed(command: &mut Command) -> Result<()> {
    let words: Vec<_> = [command.get_program()]
        .into_iter()
        .chain(command.get_args())
        .map(|word| word.to_string_lossy())
        .collect();
    let line = words.join(" ");
    let status = command.status().with_context(|| format!("cannot run `{line}`"))?;
    ensure!(status.success(), "`{line}` ended with {status}");
    Ok(())
}

/// Builds runcert's three programs, and gives the path of `runcert` wherever cargo put it.
pub fn build_runcert() -> Result<PathBuf> {
    build_runcert_with(&[])
}

pub fn build_runcert_with(flags: &[&str]) -> Result<PathBuf> {
    let mut build = cargo(&[
        "build",
        "--locked",
        "--package",
        "runcert",
        "--message-format",
        "json-render-diagnostics",
    ]);
    let output = build.args(flags).stderr(Stdio::inherit()).output().context("cannot run cargo")?;
    ensure!(output.status.success(), "runcert does not build");
    let messages =
        serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().flatten();
    let mut programs =
        messages.filter_map(|message| message["executable"].as_str().map(PathBuf::from));
    programs.find(|program| program.ends_with("runcert")).context("cargo built no `runcert`")
}
