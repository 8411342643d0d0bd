//! What decides how the user's next git command goes: config, hooks, locks and unfinished operations.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::config;
use super::folder::{Entry, GitFolder};
use crate::evidence::facts::GitSetup;
use crate::evidence::sha256_hex;

/// Each of these changes what git makes of a file or of the history.
const SETTINGS: [&str; 5] =
    ["commondir", "info/attributes", "info/grafts", "objects/info/alternates", "shallow"];

/// With one of these, git is in the middle of something, or puts it into the next commit.
const UNDER_WAY: [&str; 11] = [
    "BISECT_LOG",
    "CHERRY_PICK_HEAD",
    "MERGE_AUTOSTASH",
    "MERGE_HEAD",
    "MERGE_MSG",
    "NOTES_MERGE_REF",
    "REVERT_HEAD",
    "SQUASH_MSG",
    "rebase-apply",
    "rebase-merge",
    "sequencer",
];

/// What git locks, besides a ref such as `ORIG_HEAD`. A folder stands for all that is in it.
const LOCKED: [&str; 15] = [
    "config",
    "config.worktree",
    "gc.pid",
    "index",
    "info/sparse-checkout",
    "logs/HEAD",
    "objects",
    "packed-refs",
    "refs/heads",
    "refs/notes/commits",
    "refs/remotes",
    "refs/stash",
    "refs/tags",
    "reftable",
    "shallow",
];

/// The folders that the user's next commit, fetch or tag writes to.
const WRITTEN: [&str; 8] =
    ["", "logs", "objects", "objects/pack", "refs", "refs/heads", "refs/tags", "reftable"];

pub(super) fn read(
    folder: &GitFolder,
    refs: &BTreeMap<String, String>,
    damage: &mut BTreeSet<String>,
) -> GitSetup {
    let text = |name: &str| String::from_utf8_lossy(folder.bytes(name).unwrap_or_default());
    let mut setup = GitSetup::default();
    for file in ["config", "config.worktree"] {
        let settings = config::parse(&text(file));
        damage.extend(settings.is_none().then(|| format!("{file} is malformed")));
        for (key, value) in settings.unwrap_or_default() {
            setup.config.entry(key).or_default().push(value);
        }
    }
    let excludes = text("info/exclude");
    let patterns = excludes.lines().map(str::trim_end);
    setup.excludes = patterns
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .map(Into::into)
        .collect();
    let under_way = UNDER_WAY.iter().filter(|name| folder.has(name) || refs.contains_key(**name));
    setup.under_way = under_way.map(|name| name.to_string()).collect();

    for (name, entry) in folder.names_in("") {
        // No hook of git's has a dot in its name, and each sample has.
        let is_hook = name.strip_prefix("hooks/").is_some_and(|hook| !hook.contains(['.', '/']));
        if is_hook || SETTINGS.contains(&name) {
            setup.files.extend(describe(entry, is_hook).map(|state| (name.to_owned(), state)));
        }
        if name.strip_suffix(".lock").is_some_and(is_locked_by_git) {
            setup.locks.insert(name.to_owned());
        }
        if *entry == (Entry::Folder { is_writable: false }) && WRITTEN.contains(&name) {
            setup.read_only.insert(name.to_owned());
        }
    }
    setup
}

fn is_locked_by_git(name: &str) -> bool {
    let is_root_ref = !name.contains('/') && name.ends_with("HEAD");
    is_root_ref || LOCKED.iter().any(|locked| Path::new(name).starts_with(locked))
}

/// Nothing for what has no effect.
fn describe(entry: &Entry, is_hook: bool) -> Option<String> {
    match entry {
        Entry::File { bytes, .. } if bytes.is_empty() && !is_hook => None,
        Entry::File { is_executable, bytes } => {
            let mode = if *is_executable { "executable, " } else { "" };
            Some(format!("{mode}sha256 {}", &sha256_hex(bytes)[..16]))
        }
        Entry::Unreadable(why) => Some(why.clone()),
        Entry::Other => Some("a large file".to_owned()),
        Entry::Folder { .. } => None,
    }
}
