//! Released third-party runners: which there are, and where their copies lie.

mod install;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fmt, fs};

use runcert_harness::manifest::aside_for_slip;
use serde::Deserialize;
use serde_json::Value;

use crate::Error;

#[derive(Deserialize)]
pub struct Pin {
    pub package: String,
    pub version: String,
    /// Further manifests that run the same copy.
    #[serde(default)]
    pub also: Vec<String>,
    /// Of an adapter: the runner that it is installed with.
    pub serves: Option<String>,
}

pub static PINS: LazyLock<BTreeMap<String, Pin>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        runners: BTreeMap<String, Pin>,
        adapters: BTreeMap<String, Pin>,
    }
    let File { runners, adapters } =
        toml::from_str(runcert_manifests::PINS).expect("a test has read it");
    runners.into_iter().chain(adapters).collect()
});

/// `RUNCERT_RUNNERS`, or else a folder in the user's cache.
pub fn folder() -> PathBuf {
    let given = |name| env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from);
    let cache = given("XDG_CACHE_HOME").filter(|path| path.is_absolute());
    let cache = cache.unwrap_or_else(|| env::home_dir().unwrap_or_default().join(".cache"));
    let folder = given("RUNCERT_RUNNERS").unwrap_or_else(|| cache.join("runcert/runners"));
    folder.canonicalize().or_else(|_| std::path::absolute(&folder)).unwrap_or(folder)
}

/// One version of a runner that runcert has a manifest for.
pub struct Release {
    /// Of the manifest that was asked for.
    pub manifest: String,
    /// Of its pin, and so of its folder.
    name: &'static str,
    pin: &'static Pin,
    version: String,
}

impl Release {
    /// From `NAME` or `NAME@VERSION`.
    pub fn named(text: &str) -> Result<Self, Error> {
        let (manifest, version) = text.split_once('@').map_or((text, None), |(a, b)| (a, Some(b)));
        let runs_it =
            |(name, pin): &(&String, &Pin)| pin.also.iter().chain([*name]).any(|it| it == manifest);
        let Some((name, pin)) = PINS.iter().find(runs_it) else {
            let names = Vec::from_iter(PINS.keys().map(String::as_str));
            let (hint, names) = (aside_for_slip(manifest, &names), names.join(", "));
            return Err(Error::Usage(format!(
                "no runner `{manifest}` can be installed{hint}; choose from {names}"
            )));
        };
        let version = version.unwrap_or(&pin.version);
        let is_of_a_version =
            |letter: char| letter.is_ascii_alphanumeric() || ".-+".contains(letter);
        let numbers =
            version.split(['.', '-', '+']).take(3).map_while(|part| part.parse::<u64>().ok());
        if numbers.count() < 3 || !version.chars().all(is_of_a_version) || version.len() > 100 {
            let pinned = &pin.version;
            return Err(Error::Usage(format!(
                "`{text}` names no exact version, such as {manifest}@{pinned}"
            )));
        }
        Ok(Self { manifest: manifest.to_owned(), name, pin, version: version.to_owned() })
    }

    /// What `--runner` names, if that is `NAME@VERSION` and no file.
    pub fn in_flag(runner: &str) -> Result<Option<Self>, Error> {
        let is_one = runner.contains('@') && !runner.contains('/') && !Path::new(runner).exists();
        is_one.then(|| Self::named(runner)).transpose()
    }

    /// Those that are pinned for this very version.
    pub fn adapters(&self) -> impl Iterator<Item = Self> {
        let own = PINS
            .iter()
            .filter(|(_, pin)| self.is_pinned() && pin.serves.as_deref() == Some(self.name));
        own.map(|(name, pin)| Self {
            manifest: name.clone(),
            name,
            pin,
            version: pin.version.clone(),
        })
    }

    pub fn is_pinned(&self) -> bool {
        self.version == self.pin.version
    }

    /// What `{{runners}}` stands for when it is run.
    pub fn root(&self, runners: &Path) -> PathBuf {
        if self.is_pinned() { runners.to_owned() } else { runners.join(self.to_string()) }
    }

    /// The version that lies in its place, be it its own or that of an earlier pin.
    pub fn version_in(&self, runners: &Path) -> Option<String> {
        // npm writes this record last.
        let record = self.root(runners).join(self.name).join("node_modules/.package-lock.json");
        let record: Value = serde_json::from_slice(&fs::read(record).ok()?).ok()?;
        let own = &record["packages"][format!("node_modules/{}", self.pin.package)];
        own["version"].as_str().map(str::to_owned)
    }

    pub fn is_in(&self, runners: &Path) -> bool {
        self.version_in(runners).as_ref() == Some(&self.version)
    }
}

impl fmt::Display for Release {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}@{}", self.name, self.version)
    }
}

#[cfg(test)]
mod tests {
    use runcert_manifests::{LOCKS, MANIFESTS};

    use super::*;

    #[test]
    fn each_pin_has_a_manifest_and_a_lock_with_a_digest_for_every_package_and_no_address() {
        assert!(PINS.keys().eq(LOCKS.iter().map(|(name, _)| name)));
        for ((name, pin), (_, lock)) in PINS.iter().zip(LOCKS) {
            let runner = pin.serves.as_ref().unwrap_or(name);
            assert!(MANIFESTS.iter().any(|(own, _)| own == runner), "{name}");
            assert!(!lock.contains("://"), "{name}");
            let packages = serde_json::from_str::<Value>(lock).unwrap()["packages"].take();
            assert_eq!(packages[""]["dependencies"][&pin.package], pin.version, "{name}");
            for (path, package) in
                packages.as_object().unwrap().iter().filter(|it| !it.0.is_empty())
            {
                assert!(package["integrity"].as_str().unwrap().starts_with("sha512-"), "{path}");
                // `npm ci` refuses a lock that names a package and does not hold it.
                for (option, _) in package["optionalDependencies"].as_object().into_iter().flatten()
                {
                    let own = format!("node_modules/{option}");
                    let is_locked =
                        packages.as_object().unwrap().keys().any(|it| it.ends_with(&own));
                    assert!(is_locked, "take {option} out of the `optionalDependencies` of {path}");
                }
            }
        }
    }

    #[test]
    fn a_version_is_exact_and_leads_to_no_other_folder_or_package() {
        for version in ["1.2.3", "1.2.3-beta.1", "0.1.0+build"] {
            assert_eq!(Release::named(&format!("pi@{version}")).unwrap().version, version);
        }
        for version in
            ["", "latest", "1.2", "1.x.0", "^1.2.3", "1.2.3/../x", "1.2.3 x", "npm:a@1.2.3"]
        {
            assert!(Release::named(&format!("pi@{version}")).is_err(), "{version}");
        }
    }
}
