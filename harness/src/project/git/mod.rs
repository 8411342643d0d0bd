//! What a git folder means, read from its files.
//!
//! A runner has had its hands on the folder. `git` would run what its config names, and need not be
//! installed. libgit2 knows no reftable and no split index, follows includes, and blocks on a FIFO.

mod config;
mod cursor;
mod folder;
mod index;
mod objects;
mod refs;
mod reftable;
mod setup;

use std::collections::BTreeSet;

pub use folder::GitFolder;
pub use objects::Reachable;

use crate::evidence::facts::GitState;

/// The mode of a submodule's entry, whose commit lies in another repository.
const GITLINK: u32 = 0o160000;

impl GitFolder {
    /// All but whether the objects are whole, which [`Reachable`] tells.
    pub fn meaning(&self) -> GitState {
        let mut damage = self.obstacles();
        let refs = refs::read(self, &mut damage);
        let index = index::read(self).unwrap_or_else(|| {
            damage.insert("index is malformed".to_owned());
            Default::default()
        });
        let entries = self.names_in("worktrees/");
        GitState {
            setup: setup::read(self, &refs.targets, &mut damage),
            refs: refs.targets,
            reflogs: refs.logs,
            is_reftable: refs.is_reftable,
            index,
            worktrees: entries.map(|(name, _)| name.to_owned()).collect(),
            damage,
            unread: self.unread.clone(),
        }
    }
}

impl GitState {
    /// The id that a ref leads to.
    pub fn resolve(&self, name: &str) -> Option<&str> {
        let targets = std::iter::successors(self.refs.get(name), |target| {
            self.refs.get(target.strip_prefix("ref: ")?)
        });
        targets.take(5).map(String::as_str).find(|target| !target.starts_with("ref: "))
    }

    /// Each id that keeps objects from being pruned.
    pub(super) fn tips(&self) -> BTreeSet<&str> {
        let refs = self.refs.keys().filter_map(|name| self.resolve(name));
        let staged = self.index.values().filter(|entry| entry.mode != GITLINK);
        let staged = staged.map(|entry| entry.id.as_str());
        refs.chain(self.reflogs.values().flatten().map(String::as_str)).chain(staged).collect()
    }
}
