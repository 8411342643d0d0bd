//! Installs the pinned releases of third-party runners under `target/runners`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

const PINS: &str = "fixtures/manifests/pins.toml";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Pins {
    format: u32,
    runners: BTreeMap<String, Pin>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Pin {
    package: String,
    version: String,
    /// Further manifests that run the same install.
    #[serde(default)]
    also: Vec<String>,
    /// How many crash points the nightly gate tries, if not runcert's default.
    sweep_points: Option<u32>,
}

/// The name of every manifest that runs a pinned release.
pub fn pinned(root: &Path) -> Result<Vec<String>> {
    Ok(Pins::load(root)?.names().map(String::from).collect())
}

pub fn sweep_points(root: &Path, name: &str) -> Result<Option<u32>> {
    Ok(Pins::load(root)?.runners.get(name).and_then(|pin| pin.sweep_points))
}

/// Installs the named runners, or all of them, unless they are already there.
pub fn install(root: &Path, names: &[String]) -> Result<()> {
    let pins = Pins::load(root)?;
    for name in names {
        let choices: Vec<_> = pins.names().collect();
        ensure!(
            choices.contains(&name.as_str()),
            "no runner `{name}` is pinned; choose from {}",
            choices.join(", ")
        );
    }
    for (name, pin) in &pins.runners {
        let folder = root.join("target/runners").join(name);
        let is_wanted = names.is_empty()
            || names.iter().any(|wanted| wanted == name || pin.also.contains(wanted));
        if is_wanted && !pin.is_installed(&folder) {
            pin.install(&folder).with_context(|| format!("cannot install {name}"))?;
        }
    }
    Ok(())
}

impl Pins {
    fn load(root: &Path) -> Result<Self> {
        let text =
            fs::read_to_string(root.join(PINS)).with_context(|| format!("cannot read {PINS}"))?;
        let pins: Self = toml::from_str(&text).with_context(|| format!("{PINS} is not valid"))?;
        ensure!(pins.format == 1, "{PINS} has format {}, and only format 1 is known", pins.format);
        Ok(pins)
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.runners
            .iter()
            .flat_map(|(name, pin)| [name].into_iter().chain(&pin.also))
            .map(String::as_str)
    }
}

impl Pin {
    /// npm writes this record of the tree last, so an interrupted install does not count.
    fn is_installed(&self, folder: &Path) -> bool {
        let record = fs::read(folder.join("node_modules/.package-lock.json")).unwrap_or_default();
        let record: serde_json::Value = serde_json::from_slice(&record).unwrap_or_default();
        let mut packages = record["packages"].as_object().into_iter().flatten();
        let own_path = format!("node_modules/{}", self.package);
        packages
            .any(|(path, package)| path.ends_with(&own_path) && package["version"] == self.version)
    }

    fn install(&self, folder: &Path) -> Result<()> {
        let release = format!("{}@{}", self.package, self.version);
        eprintln!("installing {release} in {}", folder.display());
        fs::create_dir_all(folder)?;
        let status = Command::new("npm")
            .args([
                "install",
                "--ignore-scripts",
                "--no-audit",
                "--no-fund",
                "--save-exact",
                "--prefix",
                ".",
                &release,
            ])
            .current_dir(folder)
            .status()
            .context("cannot start npm; third-party runners need Node.js 20 or later")?;
        ensure!(status.success(), "npm ended with {status}");
        ensure!(
            self.is_installed(folder),
            "npm succeeded, but {release} is not in {}",
            folder.display()
        );
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_name_lists_the_choices() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
        let message = install(root, &["codx".into()]).unwrap_err().to_string();
        assert!(
            message.contains("`codx`") && message.contains("codex, codex-unsandboxed, gemini"),
            "{message}"
        );
        assert!(pinned(root).unwrap().iter().all(|name| message.contains(name)));
    }
}
