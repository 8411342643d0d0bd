//! The part of the host's files that a cell shows: the system's own folders, and what is added.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use nix::unistd::{AccessFlags, access};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::bound::named_sockets;

const SYSTEM: [&str; 12] = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/libx32",
    "/etc",
    "/sys",
    "/nix/store",
    "/gnu/store",
    "/run/current-system",
];
/// As many links as the kernel follows in one path.
const LINK_LIMIT: usize = 40;

/// Every path is real, with no link on the way. The nearest of `shown` and `hidden` at or above a
/// file decides, and `shown` wins a tie.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct View {
    shown: BTreeSet<PathBuf>,
    hidden: BTreeSet<PathBuf>,
    /// What `/etc` keeps from other users. It is hidden from a cell that could read it.
    guarded: BTreeSet<PathBuf>,
    /// The links that lead to what is shown, with their targets as written.
    links: BTreeMap<PathBuf, PathBuf>,
}

/// A view in the only terms that mounts and Landlock share: whole trees, with nothing cut out.
#[derive(Debug, Default)]
pub(super) struct Pieces {
    pub(super) trees: BTreeSet<PathBuf>,
    /// The folders of which only some entries are among the trees.
    pub(super) split: BTreeSet<PathBuf>,
    pub(super) links: BTreeMap<PathBuf, PathBuf>,
}

pub(super) fn is_system(path: &Path) -> bool {
    SYSTEM.iter().any(|folder| path.starts_with(folder))
}

/// Whether any user may enter this folder or read this file.
fn open_to_others(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| is_open(&found))
}

fn is_open(found: &fs::Metadata) -> bool {
    found.mode() & if found.is_dir() { 0o001 } else { 0o004 } != 0
}

/// JSON holds only text, so a path that is none is taken by its nearest folder that is.
fn nameable(path: &Path) -> Option<PathBuf> {
    path.ancestors().find(|above| above.to_str().is_some()).map(Path::to_owned)
}

impl View {
    pub(super) fn of_system() -> Self {
        let mut view = Self::default();
        // No system has all of them.
        SYSTEM.iter().for_each(|folder| drop(view.show(Path::new(folder))));
        // A cell has its own, also where `reach` names a folder above them.
        view.hidden = ["/proc", "/dev", "/tmp", "/var/tmp"].map(PathBuf::from).into();
        let entries = WalkDir::new("/etc").into_iter().flatten();
        let closed = entries.filter(|entry| entry.metadata().is_ok_and(|found| !is_open(&found)));
        view.guarded = closed.filter_map(|entry| nameable(entry.path())).collect();
        view
    }

    /// Shows a file or a folder, and each link on the way to it. Gives its real path.
    pub(super) fn show(&mut self, path: &Path) -> io::Result<PathBuf> {
        let real = path.canonicalize()?;
        self.note_links(&std::path::absolute(path)?, LINK_LIMIT);
        self.shown.insert(real.clone());
        Ok(real)
    }

    fn note_links(&mut self, path: &Path, allowed: usize) {
        let (mut real, mut parts) = (PathBuf::new(), path.components());
        while let Some(part) = parts.next() {
            if part == Component::ParentDir {
                real.pop();
                continue;
            }
            let next = real.join(part);
            if let Ok(target) = fs::read_link(&next)
                && allowed > 0
            {
                self.links.insert(next, target.clone());
                return self.note_links(&real.join(target).join(parts), allowed - 1);
            }
            real = next;
        }
    }

    pub fn hide(&mut self, real: &Path) {
        self.hidden.extend(nameable(real));
    }

    /// A socket or a FIFO leads to a program of the host, read-only or not. The system's folders
    /// are too large to search, and are left to [`Self::hide_bound_sockets`].
    pub(super) fn hide_special_files(&mut self) {
        let is_top = |path: &&PathBuf| !path.parent().is_some_and(|above| self.shows(above));
        let tops = self.shown.iter().filter(|path| !is_system(path)).filter(is_top);
        let walk = |top| {
            let entries = WalkDir::new(top).min_depth(1).same_file_system(true).into_iter();
            entries.filter_entry(|entry| {
                !self.hidden.contains(entry.path()) || self.shows(entry.path())
            })
        };
        let special: Vec<PathBuf> = (tops.flat_map(walk).flatten())
            .filter(|entry| {
                let kind = entry.file_type();
                !(kind.is_file() || kind.is_dir() || kind.is_symlink())
            })
            .map(walkdir::DirEntry::into_path)
            .collect();
        special.iter().for_each(|path| self.hide(path));
    }

    /// Hides the sockets that the kernel lists now.
    pub(super) fn hide_bound_sockets(&mut self) {
        let sockets = named_sockets().unwrap_or_default().into_iter();
        let paths: BTreeSet<PathBuf> = sockets.map(|(path, _)| path).collect();
        let named = paths.iter().filter(|path| path.is_absolute());
        named.filter_map(|path| path.canonicalize().ok()).for_each(|real| self.hide(&real));
    }

    pub fn shows(&self, real: &Path) -> bool {
        let mut ancestors = real.ancestors();
        let nearest =
            ancestors.find(|above| self.shown.contains(*above) || self.hidden.contains(*above));
        nearest.is_some_and(|above| self.shown.contains(above))
    }

    /// Whether it was asked for by its own name, and not as part of a folder.
    pub(super) fn names(&self, real: &Path) -> bool {
        self.shown.contains(real)
    }

    /// Whether the cell has every link on the way along `path`.
    pub(super) fn has_links_to(&self, path: &Path) -> bool {
        let mut needed = Self::default();
        needed.note_links(path, LINK_LIMIT);
        needed.links.keys().all(|link| self.shows(link) || self.links.contains_key(link))
    }

    /// Whether something that is shown lies below this folder.
    pub(super) fn leads_through(&self, folder: &Path) -> bool {
        self.shown.iter().chain(self.links.keys()).any(|path| path.starts_with(folder))
    }

    /// Whether a user without privileges can reach all of it, and a cell in `temp_base`, with no
    /// mounts to help.
    pub fn is_within_anyones_reach(&self, temp_base: &Path) -> bool {
        let needed = self.shown.iter().chain(self.links.keys()).map(PathBuf::as_path);
        needed.chain([temp_base]).all(|path| path.ancestors().all(open_to_others))
    }

    /// `as_nobody` says that root is about to hand the cell over. A folder that is closed to other
    /// users is then split too, so that its open entries can be reached.
    pub(super) fn pieces(&self, as_nobody: bool) -> Pieces {
        let is_readable = |path: &&PathBuf| !as_nobody && access(*path, AccessFlags::R_OK).is_ok();
        let hidden = self.hidden.iter().chain(self.guarded.iter().filter(is_readable));
        let hidden: BTreeSet<&Path> = hidden.map(PathBuf::as_path).collect();
        let on_the_way = BTreeSet::from_iter(self.shown.iter().flat_map(|path| path.ancestors()));
        let is_closed = |found: fs::Metadata| found.is_dir() && !is_open(&found);
        let closed =
            on_the_way.into_iter().filter(|path| as_nobody && path.metadata().is_ok_and(is_closed));
        let holed = hidden.iter().flat_map(|path| path.ancestors().skip(1));
        let to_split: BTreeSet<&Path> = holed.chain(closed).collect();

        let mut pieces = Pieces { links: self.links.clone(), ..Pieces::default() };
        let mut waiting: Vec<PathBuf> = self.shown.iter().cloned().collect();
        while let Some(path) = waiting.pop() {
            if !to_split.contains(path.as_path()) {
                pieces.trees.insert(path);
            } else if pieces.split.insert(path.clone()) {
                let entries = fs::read_dir(&path).into_iter().flatten().flatten();
                for entry in entries.map(|entry| entry.path()) {
                    match fs::read_link(&entry) {
                        _ if hidden.contains(entry.as_path()) => {}
                        Ok(target) => drop(pieces.links.insert(entry, target)),
                        Err(_) => waiting.push(entry),
                    }
                }
            }
        }
        let trees = pieces.trees.clone();
        let is_inside = |path: &Path| path.ancestors().skip(1).any(|above| trees.contains(above));
        pieces.trees.retain(|path| !is_inside(path));
        pieces.links.retain(|path, _| !is_inside(path));
        pieces
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const FILES: [&str; 6] = ["a/1", "a/b/2", "a/b/c/3", "a/d/4", "e/5", "e/f/6"];

    fn places() -> impl Strategy<Value = Vec<&'static Path>> {
        let all: BTreeSet<&Path> =
            FILES.iter().flat_map(|file| Path::new(file).ancestors()).collect();
        proptest::sample::subsequence(Vec::from_iter(all), 0..5)
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 64,
            rng_seed: proptest::test_runner::RngSeed::Fixed(13),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn the_pieces_hold_exactly_the_files_that_are_shown(shown in places(), hidden in places()) {
            let folder = tempfile::tempdir().unwrap();
            let root = folder.path().canonicalize().unwrap();
            FILES.iter().for_each(|file| crate::project::write_file(&root.join(file), "", 0o644).unwrap());
            let mut view = View::default();
            shown.iter().for_each(|place| drop(view.show(&root.join(place)).unwrap()));
            hidden.iter().for_each(|place| view.hide(&root.join(place)));
            let trees = view.pieces(false).trees;
            for file in FILES.map(|file| root.join(file)) {
                let holders = trees.iter().filter(|tree| file.starts_with(tree)).count();
                prop_assert_eq!(holders, usize::from(view.shows(&file)), "{:?}", file);
            }
        }
    }
}
