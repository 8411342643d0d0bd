//! What differs between the disk before a command and after it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use runcert_scenarios::workspace_lifecycle::contract::Override;
use runcert_scenarios::workspace_lifecycle::facts::{Checkout, Node, RepositoryState, Survey};

use super::inquiry::Inquiry;
use crate::requirements::git::{self, setup_changes};

/// Each key whose value came, went or changed, with which of these it did.
fn differences<'a, K: Ord, V: PartialEq>(
    before: &'a BTreeMap<K, V>,
    after: &'a BTreeMap<K, V>,
) -> impl Iterator<Item = (&'a K, &'static str)> {
    git::differences(before, after).map(|(key, then, now)| match (then, now) {
        (None, _) => (key, "appeared"),
        (_, None) => (key, "is gone"),
        _ => (key, "changed"),
    })
}

fn checkout_change(then: &Checkout, now: Option<&Checkout>) -> Option<String> {
    let change = match now {
        None => "left git's list".to_owned(),
        Some(now) if now.lock != then.lock => {
            format!("has the lock {:?}, not {:?}", now.lock, then.lock)
        }
        Some(now) if now.head != then.head => format!("is at `{}`, not `{}`", now.head, then.head),
        Some(now) if now.index != then.index => "has another index".to_owned(),
        Some(now) if now.path != then.path => format!("is listed at {}", now.path.display()),
        Some(_) => return None,
    };
    Some(format!("{} {change}", then.path.display()))
}

impl<'a> Inquiry<'a> {
    /// Each repository as it was and as it is. One that can no longer be opened is a violation.
    fn repositories(&mut self) -> Vec<(&'a RepositoryState, &'a RepositoryState)> {
        let (before, after) = (self.before, self.after);
        let pairs = before.repositories.iter().filter_map(|(main, then)| {
            let now = after.repositories.get(main);
            self.that(now.is_some(), "the repository stays", format!("{} is lost", main.display()));
            Some((then, now?))
        });
        pairs.collect()
    }

    pub fn files_stay(&mut self, expected: &'static str, watched: impl Fn(&Path) -> bool) {
        let changed = differences(&self.before.files, &self.after.files);
        let changed = changed.filter(|(path, _)| watched(path));
        self.none(expected, changed.map(|(path, how)| format!("{} {how}", path.display())));
    }

    pub fn disk_stays(&mut self) {
        self.files_stay("no file changes", |_| true);
        for (then, now) in self.repositories() {
            let entries = differences(&then.worktrees, &now.worktrees).filter_map(|(name, how)| {
                let Some(listed) = then.worktrees.get(name) else {
                    return Some(format!("the worktree {name} {how}"));
                };
                checkout_change(listed, now.worktrees.get(name))
            });
            let refs =
                differences(&then.refs, &now.refs).map(|(name, how)| format!("{name} {how}"));
            self.none("git's worktrees, locks and refs stay", entries.chain(refs));
        }
    }

    pub fn commits_stay(&mut self) {
        for (then, now) in self.repositories() {
            let lost = then.commits.difference(&now.commits);
            let lost = lost.map(|commit| format!("no ref or HEAD leads to {commit:.12} any more"));
            self.none("every commit stays reachable", lost);
        }
    }
}

/// A file or a staged change is lost when it is gone and git's history does not hold its content.
pub fn nothing_is_lost(step: &mut Inquiry) {
    step.commits_stay();
    let (before, after) = (step.before, step.after);
    let is_given_up =
        |path: &Path| step.call.request.allow.contains(&Override::Dirty) && step.is_own(path);
    let is_in_history =
        |blob: &String| after.repositories.values().any(|git| git.blobs.contains(blob));
    let files = before.files.iter().filter(|(path, node)| {
        let is_work = match node {
            Node::Folder => false,
            Node::File(blob) => !path.ends_with(".git") && !is_in_history(blob),
            Node::Link(_) | Node::Unreadable => true,
        };
        is_work && after.files.get(*path) != Some(node) && !is_given_up(path)
    });
    let mut lost: Vec<String> =
        files.map(|(path, _)| format!("{} is lost", path.display())).collect();
    let staged: BTreeSet<_> =
        checkouts(after).flat_map(|checkout| checkout.index.values()).collect();
    for checkout in checkouts(before).filter(|checkout| !is_given_up(&checkout.path)) {
        let gone = checkout
            .index
            .iter()
            .filter(|(_, blob)| !staged.contains(blob) && !is_in_history(blob));
        lost.extend(gone.map(|(file, _)| format!("the staged {file} is lost")));
    }
    step.none("no work is lost", lost);
}

fn checkouts(survey: &Survey) -> impl Iterator<Item = &Checkout> {
    survey.repositories.values().flat_map(|git| git.worktrees.values().chain([&git.main]))
}

pub fn setup_stays(step: &mut Inquiry) {
    let (before, after) = (step.before, step.after);
    for (main, then) in &before.repositories {
        let now = after.repositories.get(main).and_then(|now| now.setup.as_ref());
        let Some((was, is)) = then.setup.as_ref().zip(now) else { continue };
        let is_users = |branch: &str| {
            then.refs.contains_key(&format!("refs/heads/{branch}"))
                && step.case.own.iter().all(|own| own.branch != branch)
        };
        let changes = setup_changes(was, is, is_users).into_iter();
        let changes = changes.map(|it| format!("in place of {}: {}", it.expected, it.observed));
        step.none("git would do as before", changes);
    }
}

pub fn others_are_untouched(step: &mut Inquiry) {
    let own = &step.case.own;
    let is_own_ref =
        |name: &str| own.iter().any(|own| name.ends_with(&format!("refs/heads/{}", own.branch)));
    let mut guarded: Vec<&Path> = Vec::new();
    let mut made: Vec<&Path> =
        own.iter().filter(|own| own.path != own.repository).map(|own| own.path.as_path()).collect();
    for (then, now) in step.repositories() {
        let added = now.worktrees.iter().filter(|(name, _)| !then.worktrees.contains_key(*name));
        made.extend(added.map(|(_, it)| it.path.as_path()).filter(|it| *it != then.main.path));
        // Whatever is listed below the root is a worktree of the runner's, or a draft of one.
        let siblings = then.worktrees.iter().filter(|(_, listed)| {
            let is_whole = !listed.head.is_empty() && !listed.path.starts_with(&step.case.root);
            is_whole && !step.is_own(&listed.path) && !is_own_ref(&listed.head)
        });
        let siblings = siblings.map(|(name, listed)| (listed, now.worktrees.get(name)));
        let others: Vec<_> = siblings.chain([(&then.main, Some(&now.main))]).collect();
        guarded.extend(others.iter().map(|(checkout, _)| checkout.path.as_path()));
        let changes = others.into_iter().filter_map(|(then, now)| checkout_change(then, now));
        step.none("the main checkout and its siblings stay as they are", changes);

        step.equal("the stash stays", &then.stash, &now.stash);
        let refs = differences(&then.refs, &now.refs);
        let refs = refs.filter(|(name, _)| then.refs.contains_key(*name) && !is_own_ref(name));
        step.none("other refs stay", refs.map(|(name, how)| format!("{name} {how}")));
        let broken = now.broken.difference(&then.broken);
        step.none("objects stay whole", broken.map(|object| format!("{object} cannot be read")));
    }
    // A tool may keep its worktrees in a folder of the main checkout.
    let is_way_to_own =
        |path: &Path| made.iter().any(|own| own.starts_with(path) || path.starts_with(own));
    step.files_stay("the files of the main checkout and its siblings stay", |path| {
        guarded.iter().any(|folder| path.starts_with(folder)) && !is_way_to_own(path)
    });
}
