//! The list of reported bugs.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::workspace::root;

pub const FILE: &str = "fixtures/history/bugs.toml";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Corpus {
    #[serde(rename = "bug")]
    pub bugs: Vec<Bug>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bug {
    pub report: String,
    pub url: String,
    pub what: String,
    pub runner: String,
    pub broken: String,
    pub fixed: String,
    pub scenario: String,
    pub requirement: String,
    /// For releases that the built-in manifest does not fit.
    pub manifest: Option<String>,
    /// More than one, for a race.
    #[serde(default = "once")]
    pub plays: u32,
    /// Why the broken release passes, if it does.
    pub missed: Option<String>,
}

fn once() -> u32 {
    1
}

impl Corpus {
    pub fn read() -> Result<Self> {
        let text = fs::read_to_string(root().join(FILE));
        toml::from_str(&text.with_context(|| format!("cannot read {FILE}"))?)
            .with_context(|| format!("{FILE} is not valid"))
    }
}

pub fn manifest(name: &str) -> PathBuf {
    root().join(format!("fixtures/history/manifests/{name}.toml"))
}
