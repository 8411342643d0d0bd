//! Which changes to a repository's setup are the user's concern, and which are git's housekeeping or
//! a runner's own business.

use std::collections::{BTreeMap, BTreeSet};

use runcert_harness::evidence::facts::GitSetup;
use runcert_harness::verdict::GitPart;

/// The sections of the config that git reads. Any other is some program's own.
const SECTIONS: &str = "add advice alias am apply attr author blame branch browser bundle checkout \
    clean color column commit committer core credential diff difftool extensions fastimport fetch \
    filter format fsck gc gpg grep help hook http i18n imap include includeif init interactive log \
    mailinfo mailmap man merge mergetool notes pager pretty promisor protocol pull push rebase \
    receive remote remotes rerere revert safe sendemail sequence showbranch sparse ssh stash status \
    submodule tag tar trace2 trailer transfer uploadarchive uploadpack url user versionsort web worktree";

/// These say how git stores or caches things, and change no result.
const STORAGE: [&str; 9] = [
    "core.commitgraph",
    "core.multipackindex",
    "core.repositoryformatversion",
    "core.splitindex",
    "core.untrackedcache",
    "extensions.refstorage",
    "extensions.relativeworktrees",
    "extensions.worktreeconfig",
    "worktree.userelativepaths",
];

/// Editors keep notes of their own beside these.
const OF_A_BRANCH: [&str; 6] =
    ["description", "merge", "mergeoptions", "pushremote", "rebase", "remote"];

pub(super) struct Change {
    pub part: GitPart,
    pub expected: String,
    pub observed: String,
}

/// Each key whose value came, went or changed.
pub(super) fn differences<'a, K: Ord, V: PartialEq>(
    before: &'a BTreeMap<K, V>,
    after: &'a BTreeMap<K, V>,
) -> impl Iterator<Item = (&'a K, Option<&'a V>, Option<&'a V>)> {
    let keys: BTreeSet<&K> = before.keys().chain(after.keys()).collect();
    let both = keys.into_iter().map(|key| (key, before.get(key), after.get(key)));
    both.filter(|(_, then, now)| then != now)
}

/// `is_users` says of a branch whether its settings are the user's.
pub(super) fn setup_changes(
    then: &GitSetup,
    now: &GitSetup,
    is_users: impl Fn(&str) -> bool,
) -> Vec<Change> {
    let mut changes = Vec::new();
    let mut add = |part, expected, observed| changes.push(Change { part, expected, observed });
    for (key, was, is) in differences(&then.config, &now.config) {
        if is_read_by_git(key, is, &is_users) {
            let [was, is] = [was, is].map(|values| match values {
                Some(values) => format!("{key} = {}", values.join(", ")),
                None => format!("no {key}"),
            });
            add(GitPart::Config, format!("{was} in git's config"), is);
        }
    }
    for (name, was, is) in differences(&then.files, &now.files) {
        let [was, is] = [was, is].map(|state| state.map_or("absent", String::as_str));
        add(GitPart::Hooks, format!(".git/{name}: {was}"), is.to_owned());
    }
    for lost in then.excludes.iter().filter(|pattern| !now.excludes.contains(pattern)) {
        add(GitPart::Excludes, format!("{lost} in .git/info/exclude"), "it is gone".to_owned());
    }
    for name in now.locks.difference(&then.locks) {
        add(GitPart::Locks, "no lock of git's left".to_owned(), format!(".git/{name}"));
    }
    for name in now.under_way.difference(&then.under_way) {
        add(GitPart::Operation, "no operation left half done".to_owned(), format!(".git/{name}"));
    }
    for name in now.read_only.difference(&then.read_only) {
        add(GitPart::Permissions, format!(".git/{name} can be written"), "it cannot".to_owned());
    }
    changes
}

fn is_read_by_git(
    key: &str,
    values: Option<&Vec<String>>,
    is_users: impl Fn(&str) -> bool,
) -> bool {
    let (section, rest) = key.split_once('.').unwrap_or_default();
    match (section, rest.rsplit_once('.')) {
        ("branch", Some((branch, name))) => is_users(branch) && OF_A_BRANCH.contains(&name),
        // Any other value is a program for git to run.
        ("core", _) if rest == "fsmonitor" => {
            values.into_iter().flatten().any(|value| !["true", "false"].contains(&value.as_str()))
        }
        _ => SECTIONS.split(' ').any(|known| known == section) && !STORAGE.contains(&key),
    }
}
