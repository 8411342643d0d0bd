//! Where a program's bare name is looked up on the host.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

#[derive(Clone, Default)]
pub(super) struct Search(Vec<PathBuf>);

impl Search {
    /// In these folders, and then on the caller's `PATH`.
    pub(super) fn with_first(mut folders: Vec<PathBuf>) -> Self {
        folders.extend(env::var_os("PATH").iter().flat_map(env::split_paths));
        Self(folders)
    }

    pub(super) fn find(&self, name: impl AsRef<OsStr>) -> Option<PathBuf> {
        self.find_from(&env::current_dir().unwrap_or_default(), name)
    }

    /// A relative path starts at `base`.
    pub(super) fn find_from(&self, base: &Path, name: impl AsRef<OsStr>) -> Option<PathBuf> {
        let folders = self.0.iter().filter(|folder| env::join_paths([folder]).is_ok());
        which::which_in(name, env::join_paths(folders).ok(), base).ok()
    }
}
