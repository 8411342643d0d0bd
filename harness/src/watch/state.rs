//! The files that make up a runner's durable state.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::cell::Layout;
use crate::coordinator::Story;
use crate::evidence::facts::Halt;
use crate::manifest::{Extractor, Manifest, Variables};

#[derive(Clone)]
pub struct DurableState {
    roots: Vec<PathBuf>,
    ignore: Option<Extractor>,
    layout: Layout,
}

impl DurableState {
    /// What the manifest's `[state]` names.
    pub fn declared(manifest: &Manifest, variables: &Variables, layout: &Layout) -> Story<Self> {
        let state = manifest.state.as_ref();
        let paths = state.map_or(&[][..], |state| &state.paths);
        let paths = variables.arguments(paths).map_err(Halt::unusable("state.paths"))?;
        let ignore = state.and_then(|state| state.ignore.clone());
        let roots = paths.iter().map(|path| layout.resolve(path)).collect();
        Ok(Self { ignore, ..Self::all_in(roots, layout) })
    }

    /// All that lies in these folders of the cell.
    pub fn all_in(roots: Vec<PathBuf>, layout: &Layout) -> Self {
        Self { roots, ignore: None, layout: layout.clone() }
    }

    /// How manifests and reports name a path, if it is part of the state.
    pub fn name(&self, path: &Path) -> Option<String> {
        // `NAME.lock` and `NAME.tmp` belong to `NAME`.
        let covers = |root: &&PathBuf| {
            let rest = path.as_os_str().as_bytes().strip_prefix(root.as_os_str().as_bytes());
            matches!(rest, Some([] | [b'/' | b'.', ..]))
        };
        self.roots.iter().find(covers)?;
        let Layout { root, tmp, .. } = &self.layout;
        let (project, home) = (self.layout.project(), self.layout.home());
        let bases = [(&project, ""), (&home, "~/"), (tmp, "TMPDIR/"), (root, "../")];
        let name = bases.into_iter().find_map(|(base, prefix)| {
            Some(format!("{prefix}{}", path.strip_prefix(base).ok()?.display()))
        });
        name.filter(|name| !self.ignore.as_ref().is_some_and(|ignore| ignore.matches(name)))
    }

    /// Each regular file that holds anything, with its name. No symlink is followed.
    pub fn files(&self) -> Vec<(String, PathBuf)> {
        let walk = |root| WalkDir::new(root).follow_root_links(false).sort_by_file_name();
        let entries = self.roots.iter().flat_map(walk).flatten();
        entries
            .filter(|entry| entry.metadata().is_ok_and(|found| found.is_file() && found.len() > 0))
            .filter_map(|entry| Some((self.name(entry.path())?, entry.into_path())))
            .collect()
    }
}
