//! Sets a record beside the request that it answers, and beside git.

use std::collections::BTreeSet;
use std::path::Path;

use runcert_harness::evidence::sha256_hex;
use runcert_harness::verdict::VerbRule;
use runcert_scenarios::workspace_lifecycle::contract::{EntryState, Record, State};
use runcert_scenarios::workspace_lifecycle::facts::{Checkout, Node, Own};
use serde_json::json;

use super::inquiry::Inquiry;

/// The members in which two records differ.
fn difference(due: Option<&Record>, found: Option<&Record>) -> Vec<String> {
    match (json!(due).as_object(), json!(found).as_object()) {
        (None, None) => Vec::new(),
        (None, Some(_)) => vec!["there is a record".to_owned()],
        (Some(_), None) => vec!["there is no record".to_owned()],
        (Some(due), Some(found)) => {
            let differing = found.iter().filter(|(name, value)| due[*name] != **value);
            differing
                .map(|(name, value)| format!("`{name}` is {:.160}", value.to_string()))
                .collect()
        }
    }
}

impl<'a> Inquiry<'a> {
    pub fn returned(&mut self, due: Option<&Record>) {
        let returned = self.call.reply().ok().and_then(|reply| reply.workspace);
        self.that(due.is_some(), "`get` gives the record", "it gave none");
        self.none("the reply holds the record", difference(due, returned.as_ref()));
    }

    pub fn record_is(&mut self, due: Option<&Record>) {
        let expected =
            if due.is_some() { "`get` then gives the record due" } else { "no record results" };
        self.none(expected, difference(due, self.after.record.as_ref()));
    }

    /// Git's entry for one of the runner's worktrees, after the command.
    pub fn listed(&self, own: &Own) -> Option<&'a Checkout> {
        let git = self.after.repositories.get(&own.repository)?;
        git.worktrees.values().find(|listed| listed.path == own.path)
    }

    pub fn workspace_is_whole(&mut self) {
        let (request, case) = (&self.call.request, self.case);
        self.returned(self.after.record.as_ref());
        let Some(record) = &self.after.record else { return };
        let task = request.task.clone().unwrap_or_default();
        let id = format!("ws-{}", &sha256_hex(&task)[..24]);
        self.equal("the id is", &id, &record.id);
        self.equal("task and owner are", (&task, &request.owner), (&record.task, &record.owner));
        self.equal("state and root are", (State::Active, &case.root), (record.state, &record.root));
        self.equal("the number of repositories is", case.own.len(), record.repositories.len());
        for (own, entry) in case.own.iter().zip(&record.repositories) {
            let branch = format!("refs/heads/{}", own.branch);
            let existing =
                self.before.repositories.get(&own.repository).and_then(|git| git.refs.get(&branch));
            let head = existing.unwrap_or(&own.base);
            self.equal("the entry is", (&own.id, EntryState::Active), (&entry.id, entry.state));
            self.equal("the repository is", &own.repository, &entry.repository);
            self.equal("the path is", &own.path, &entry.path);
            self.equal("the branch is", &own.branch, &entry.branch);
            self.equal("base and head are", (&own.base, head), (&entry.base, &entry.head));
            self.equal("the default branch is", Some("main"), entry.default_branch.as_deref());
            let tip =
                self.after.repositories.get(&own.repository).and_then(|git| git.refs.get(&branch));
            let expected = format!("{branch} is at {:?}", Some(head));
            self.obeys(
                VerbRule::Clause("the branch's tip"),
                tip == Some(head),
                expected,
                format!("{tip:?}"),
            );
            self.worktree_is_whole(own, &branch, &id);
        }
        let paths: Vec<&Path> = case.own.iter().map(|own| own.path.as_path()).collect();
        self.nothing_is_left_over(&paths);
    }

    fn worktree_is_whole(&mut self, own: &Own, branch: &str, id: &str) {
        let Some(listed) = self.listed(own) else {
            self.obeys(
                VerbRule::Clause("git lists the worktree"),
                false,
                format!("git lists {}", own.path.display()),
                "it does not",
            );
            return;
        };
        self.equal("the worktree's HEAD is", &format!("ref: {branch}"), &listed.head);
        let is_locked = listed.lock.as_ref().is_some_and(|reason| reason.contains(id));
        self.obeys(
            VerbRule::Clause("the lock"),
            is_locked,
            format!("the lock names {id}"),
            format!("{:?}", listed.lock),
        );
        self.that(!listed.index.is_empty(), "the worktree is checked out", "its index is empty");
        let files = &self.after.files;
        let missing = listed.index.iter().filter(|(file, blob)| {
            files.get(&own.path.join(file)) != Some(&Node::File((*blob).clone()))
        });
        self.none("each file is checked out", missing.map(|(file, _)| format!("{file} is not")));
    }

    /// Neither the root nor git's list holds anything of the runner's but `worktrees`.
    pub fn nothing_is_left_over(&mut self, worktrees: &[&Path]) {
        let root = self.case.root.as_path();
        let in_root = self.after.files.keys().filter(|path| path.parent() == Some(root));
        let in_root = in_root.filter(|path| !worktrees.contains(&path.as_path()));
        let mut extra: Vec<_> =
            in_root.map(|path| format!("{} is there", path.display())).collect();
        for (main, git) in &self.after.repositories {
            let mut due: BTreeSet<&Path> = worktrees.iter().copied().collect();
            let earlier = self.before.repositories.get(main).map(|git| &git.worktrees);
            for (name, listed) in &git.worktrees {
                let is_sibling = !listed.head.is_empty()
                    && !listed.path.starts_with(root)
                    && earlier.is_some_and(|earlier| earlier.contains_key(name));
                if !is_sibling && !due.remove(listed.path.as_path()) {
                    extra.push(format!("git has the entry {name}"));
                }
            }
        }
        self.none("nothing is left over", extra);
    }
}
