//! An npm package counts with all that it depends on, and with nothing else of `node_modules`.

use std::path::Path;

use serde_json::Value;

use super::{JAVASCRIPT, Package, Tree, has_ending, text};

const PACKAGES: &str = "node_modules";
const MANIFEST: &str = "package.json";
const DEPENDENCIES: [&str; 3] = ["dependencies", "optionalDependencies", "peerDependencies"];

pub(super) fn is_installed(file: &Path) -> bool {
    installed_root(file).is_some()
}

/// `node_modules/NAME` or `node_modules/@SCOPE/NAME`.
fn installed_root(file: &Path) -> Option<&Path> {
    file.ancestors().find(|folder| {
        let mut above = folder.ancestors().skip(1).take(2);
        above.any(|above| above.ends_with(PACKAGES))
            && folder.join(MANIFEST).is_file()
            && folder.parent().is_some_and(|parent| !parent.join(MANIFEST).is_file())
    })
}

impl Package {
    /// Says whether that covers the file.
    pub(super) fn add_npm_package_of(&mut self, file: &Path) -> bool {
        if let Some(root) = installed_root(file) {
            // Two programs of one package are two runners.
            self.parts.insert(super::digest(file));
            self.add_npm_package(root);
            return true;
        }
        let first_line = text(file).and_then(|text| text.lines().next().map(str::to_owned));
        let is_for_node =
            first_line.is_some_and(|own| own.starts_with("#!") && own.contains("node"));
        if is_for_node || has_ending(file, &JAVASCRIPT) {
            match file.ancestors().find(|folder| folder.join(MANIFEST).is_file()) {
                Some(root) => self.add_npm_package(root),
                None => self.add_required_by(file),
            }
        }
        false
    }

    fn add_npm_package(&mut self, root: &Path) {
        let Ok(root) = root.canonicalize() else { return };
        if !self.seen.insert(root.clone()) {
            return;
        }
        self.add_tree(&root, if is_installed(&root) { Tree::Installed } else { Tree::Checkout });
        let manifest = text(&root.join(MANIFEST)).unwrap_or_default();
        let manifest: Value =
            serde_json::from_str(manifest.trim_start_matches('\u{feff}')).unwrap_or_default();
        let names = DEPENDENCIES.iter().filter_map(|kind| manifest[kind].as_object()).flatten();
        names.for_each(|(name, _)| self.add_dependency(&root, name));
    }

    /// A script with no `package.json` names its packages only in its own text.
    fn add_required_by(&mut self, script: &Path) {
        let text = text(script).unwrap_or_default();
        let lines = text.lines().filter(|line| line.contains("require(") || line.contains("from "));
        for name in lines.flat_map(|line| line.split(['"', '\'']).skip(1).step_by(2)) {
            let index = script.with_file_name(name).join("index.js");
            if name.starts_with('.') {
                self.add_file(&index);
            } else {
                let parts = name.split('/').take(if name.starts_with('@') { 2 } else { 1 });
                self.add_dependency(script, &parts.collect::<Vec<_>>().join("/"));
            }
        }
    }

    /// Looks where Node does. An optional dependency for another platform is not there.
    fn add_dependency(&mut self, user: &Path, name: &str) {
        let mut places = user.ancestors().map(|folder| folder.join(PACKAGES).join(name));
        if let Some(found) = places.find(|place| place.join(MANIFEST).is_file()) {
            self.add_npm_package(&found);
        }
    }
}
