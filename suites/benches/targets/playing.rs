//! A runner to play single scenarios against, as `runcert run` does.

use std::fs;
use std::path::Path;

use anyhow::Result;
use clap::Parser;
use runcert::run::{Options, Session, binaries_beside};
use runcert_harness::cell::Interrupt;

/// `changes` is the text of a manifest that extends a built-in one.
pub fn session(scratch: &Path, changes: &str) -> Result<Session> {
    let manifest = scratch.join("manifest/runner.toml");
    fs::create_dir(scratch.join("manifest"))?;
    fs::write(&manifest, format!("format = 1\ncontract = 1\n{changes}"))?;
    let runner = manifest.to_string_lossy();
    let options = Options::parse_from(["runcert", "--isolation=namespaces", "--runner", &runner]);
    let binaries = binaries_beside(Path::new(crate::RUNCERT));
    Ok(Session::prepare(&options.runner, &binaries, Interrupt::default())?)
}
