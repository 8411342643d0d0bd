//! Released third-party runners: which there are, and where their copies lie.

mod conda;
mod install;
mod manager;
mod npm;
mod pins;
mod pypi;
mod registry;

use std::path::{Path, PathBuf};
use std::{env, fmt};

use runcert_harness::manifest::aside_for_slip;
use runcert_manifests::LOCKS;

pub use self::pins::PINS;
use self::pins::{Pin, numbers};
use self::registry::Registry;
use crate::Error;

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
        if numbers(version).len() < 3
            || !version.chars().all(is_of_a_version)
            || version.len() > 100
        {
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

    /// All that has to be installed for it, in order: its runtime, itself, and the adapters that are
    /// pinned for this very version.
    pub fn with_companions(self) -> Vec<Self> {
        let pinned = |(name, pin): (&'static String, &'static Pin)| Self {
            manifest: name.clone(),
            name,
            pin,
            version: pin.version.clone(),
        };
        let runtime = self.pin.runtime.as_ref().filter(|_| !self.needs_users_node());
        let runtime = runtime.and_then(|name| PINS.get_key_value(name));
        let adapters = PINS.iter().filter(|(_, pin)| pin.serves.as_deref() == Some(self.name));
        let adapters = Vec::from_iter(adapters.filter(|_| self.is_pinned()).map(pinned));
        runtime.map(pinned).into_iter().chain([self]).chain(adapters).collect()
    }

    /// Whoever has npm has a Node, which has to do where the pinned one cannot be fetched.
    pub fn needs_users_node(&self) -> bool {
        self.pin.registry == Registry::Npm && self.pin.runtime.is_some() && !conda::is_at_hand()
    }

    /// An adapter or a runtime has none.
    pub fn has_manifest(&self) -> bool {
        !self.pin.is_runtime && self.pin.serves.is_none()
    }

    fn package(&self) -> &str {
        self.pin.package_of(&self.version)
    }

    /// The digests that come with runcert, if there are any for this version and machine.
    pub fn lock(&self) -> Option<&'static str> {
        let (_, lock) = LOCKS.iter().find(|(name, _)| *name == self.name && self.is_pinned())?;
        self.pin.registry.fits_this_host(lock).then_some(lock)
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
        self.pin.registry.version_in(&self.root(runners).join(self.name), self.package())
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
    use runcert_manifests::MANIFESTS;
    use serde_json::Value;

    use super::*;

    #[test]
    fn each_pin_has_a_manifest_and_a_lock_with_a_digest_for_every_package_and_no_address() {
        assert!(PINS.keys().eq(LOCKS.iter().map(|(name, _)| name)));
        for ((name, pin), (_, lock)) in PINS.iter().zip(LOCKS) {
            let runner = pin.serves.as_ref().unwrap_or(name);
            assert!(pin.is_runtime || MANIFESTS.iter().any(|(own, _)| own == runner), "{name}");
            assert!(pin.runtime.iter().all(|runtime| PINS[runtime].is_runtime), "{name}");
            assert!(!lock.contains("://"), "{name}");
            let Pin { package, version, .. } = pin;
            let (own, line) = match pin.registry {
                Registry::Npm => {
                    check_npm_lock(pin, lock);
                    continue;
                }
                Registry::Pypi => {
                    (format!("{package}=={version} "), r"^\S+==\S+( --hash=sha256:\w{64})+$")
                }
                Registry::CondaForge => {
                    (format!("linux-64 {package} {version} "), r"^linux-\w+( \S+){3} \w{64}$")
                }
            };
            let line = regex::Regex::new(line).unwrap();
            assert!(lock.lines().any(|it| it.starts_with(&own)), "{name}");
            assert_eq!(lock.lines().find(|it| !line.is_match(it)), None, "{name}");
        }
    }

    fn check_npm_lock(pin: &Pin, lock: &str) {
        let packages = serde_json::from_str::<Value>(lock).unwrap()["packages"].take();
        assert_eq!(packages[""]["dependencies"][&pin.package], pin.version);
        let packages = packages.as_object().unwrap();
        let fetched = packages.iter().filter(|it| !it.0.is_empty() && it.1["inBundle"] != true);
        for (path, package) in fetched {
            assert!(package["integrity"].as_str().unwrap().starts_with("sha512-"), "{path}");
            // `npm ci` refuses a lock that names a package and does not hold it.
            for (option, _) in package["optionalDependencies"].as_object().into_iter().flatten() {
                let own = format!("node_modules/{option}");
                assert!(packages.keys().any(|it| it.ends_with(&own)), "{option} of {path}");
            }
        }
    }

    #[test]
    fn a_renamed_package_is_fetched_under_the_name_that_it_had_then() {
        let formerly = "formerly = { package = 'old', before = '0.74.0' }";
        let pin = format!("package = 'new'\nversion = '1.0.0'\n{formerly}");
        let pin: Pin = toml::from_str(&pin).unwrap();
        for (version, package) in
            [("0.9.0", "old"), ("0.73.10", "old"), ("0.74.0", "new"), ("0.100.0", "new")]
        {
            assert_eq!(pin.package_of(version), package, "{version}");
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
