//! The files that make up a runner's durable state.

use std::collections::HashSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::cell::Layout;
use crate::coordinator::Story;
use crate::evidence::facts::Halt;
use crate::manifest::{Extractor, Manifest, Variables};
use crate::syscall::below;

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

    /// The name of a file that is part of the state because `link` is, and leads to it.
    pub(super) fn name_through(&self, link: &Path, real: &Path) -> Option<String> {
        self.name(&below(link, real.strip_prefix(self.target_of(link)?).ok()?))
    }

    /// The symbolic links in the state, and its roots, which may lie behind one.
    pub(super) fn links(&self) -> Vec<PathBuf> {
        self.roots.iter().flat_map(|root| links_in(root)).chain(self.roots.clone()).collect()
    }

    /// Where a link leads, if that is a further part of the state: a place in the cell that is no
    /// part of it yet, and is not the whole project, HOME or temp folder.
    fn target_of(&self, link: &Path) -> Option<PathBuf> {
        let (real, layout) = (link.canonicalize().ok()?, &self.layout);
        let is_inside = layout.writable().iter().any(|folder| real.starts_with(folder));
        let shared = [layout.project(), layout.home(), layout.tmp.clone()];
        let is_own = !shared.iter().any(|folder| folder.starts_with(&real));
        (is_inside && is_own && self.name(&real).is_none()).then_some(real)
    }

    /// Each regular file that holds anything, with its name.
    pub fn files(&self) -> Vec<(String, PathBuf)> {
        let walk = |root| WalkDir::new(root).follow_root_links(false).sort_by_file_name();
        let mut links: Vec<PathBuf> = self.roots.iter().flat_map(|root| links_in(root)).collect();
        let mut targets = HashSet::new();
        links.retain(|link| self.target_of(link).is_some_and(|target| targets.insert(target)));
        let beyond = links.iter().flat_map(|link| walk(link).follow_root_links(true));
        let entries = self.roots.iter().flat_map(walk).chain(beyond).flatten();
        entries
            .filter(|entry| {
                !entry.path_is_symlink() || links.iter().any(|link| link == entry.path())
            })
            .filter(|entry| {
                entry.path().metadata().is_ok_and(|found| found.is_file() && found.len() > 0)
            })
            .filter_map(|entry| Some((self.name(entry.path())?, entry.into_path())))
            .collect()
    }
}

/// The symbolic links at or below `path`.
pub(super) fn links_in(path: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(path).follow_root_links(false).sort_by_file_name().into_iter();
    entries.flatten().filter(DirEntry::path_is_symlink).map(DirEntry::into_path).collect()
}
