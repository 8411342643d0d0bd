//! The releases that runcert is built for.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::registry::Registry;

#[derive(Deserialize)]
pub struct Pin {
    #[serde(default)]
    pub registry: Registry,
    pub package: String,
    pub version: String,
    /// The package of its early releases.
    formerly: Option<Former>,
    /// The interpreter that is installed for it.
    pub runtime: Option<String>,
    /// Its program comes compressed, for an install script to unpack. runcert runs none.
    #[serde(default)]
    pub brotli: bool,
    /// The optional parts of a package from PyPI that it needs.
    #[serde(default)]
    pub extras: Vec<String>,
    /// Further manifests that run the same copy.
    #[serde(default)]
    pub also: Vec<String>,
    /// Of an adapter: the runner that it is installed with.
    pub serves: Option<String>,
    /// It has no manifest, and is installed for those that name it.
    #[serde(skip)]
    pub is_runtime: bool,
}

#[derive(Deserialize)]
struct Former {
    package: String,
    before: String,
}

impl Pin {
    pub(super) fn package_of(&self, version: &str) -> &str {
        let former = self.formerly.as_ref().filter(|it| numbers(version) < numbers(&it.before));
        former.map_or(&self.package, |former| &former.package)
    }
}

/// The first three of a version, as far as it has them.
pub(super) fn numbers(version: &str) -> Vec<u64> {
    version.split(['.', '-', '+']).take(3).map_while(|part| part.parse().ok()).collect()
}

pub static PINS: LazyLock<BTreeMap<String, Pin>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        runners: BTreeMap<String, Pin>,
        adapters: BTreeMap<String, Pin>,
        runtimes: BTreeMap<String, Pin>,
    }
    let File { runners, adapters, mut runtimes } =
        toml::from_str(runcert_manifests::PINS).expect("a test has read it");
    runtimes.values_mut().for_each(|pin| pin.is_runtime = true);
    runners.into_iter().chain(adapters).chain(runtimes).collect()
});
