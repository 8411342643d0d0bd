//! The pinned third-party runners. runcert installs them, under `target/runners`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::e2e::runcert_command;
use crate::workspace::{root, succeed};

const PINS: &str = "fixtures/manifests/pins.toml";

#[derive(Deserialize)]
struct Pins {
    runners: BTreeMap<String, Pin>,
    adapters: BTreeMap<String, Pin>,
    runtimes: BTreeMap<String, Pin>,
}

#[derive(Deserialize)]
pub struct Pin {
    pub registry: Option<String>,
    pub package: String,
    pub version: String,
    pub runtime: Option<String>,
    #[serde(default)]
    pub extras: Vec<String>,
    /// Optional npm packages whose name holds one of these are left out of the lock.
    #[serde(default)]
    pub without: Vec<String>,
    /// Further manifests that run the same install.
    #[serde(default)]
    also: Vec<String>,
    /// How many crash points the nightly gate tries, if not runcert's default.
    sweep_points: Option<u32>,
    /// The further drivers through which it is compared with itself.
    #[serde(default)]
    drivers: Vec<String>,
}

fn read() -> Result<Pins> {
    let text =
        fs::read_to_string(root().join(PINS)).with_context(|| format!("cannot read {PINS}"))?;
    toml::from_str(&text).with_context(|| format!("{PINS} is not valid"))
}

fn pins() -> Result<BTreeMap<String, Pin>> {
    Ok(read()?.runners)
}

/// That of a runner, an adapter or a runtime.
pub fn any_pin(name: &str) -> Result<Pin> {
    let Pins { runners, adapters, runtimes } = read()?;
    let mut all = runners.into_iter().chain(adapters).chain(runtimes);
    all.find(|(own, _)| own == name).map(|(_, pin)| pin).with_context(|| format!("no pin `{name}`"))
}

/// The name of every manifest that runs a pinned release.
pub fn pinned() -> Result<Vec<String>> {
    Ok(pins()?.into_iter().flat_map(|(name, pin)| [name].into_iter().chain(pin.also)).collect())
}

pub fn sweep_points(name: &str) -> Result<Option<u32>> {
    Ok(pins()?.get(name).and_then(|pin| pin.sweep_points))
}

pub fn drivers(name: &str) -> Result<Vec<String>> {
    Ok(pins()?.remove(name).map(|pin| pin.drivers).unwrap_or_default())
}

/// Installs the named runners, or all of them, unless they are already there.
pub fn install(runcert: &Path, names: &[String]) -> Result<()> {
    let names = if names.is_empty() { pins()?.into_keys().collect() } else { names.to_vec() };
    succeed(runcert_command(runcert).args(["runners", "install"]).args(names))
}

/// A plain worktree tool has none, and so plays no story.
pub fn has_a_model(name: &str) -> Result<bool> {
    let manifest =
        fs::read_to_string(root().join(format!("fixtures/manifests/runners/{name}.toml")))?;
    Ok(!manifest.parse::<toml::Table>()?.contains_key("worktrees"))
}
