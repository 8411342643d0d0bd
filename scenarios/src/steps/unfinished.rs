//! Work that is left in a worktree, and the places where its owner could find it again.

use std::fs;
use std::path::{Path, PathBuf};

use git2::{ObjectType, Oid, Repository};
use runcert_harness::leak::{Needle, Scanner};
use runcert_harness::project::token;
use runcert_harness::stage::{Stage, Story};
use serde::{Deserialize, Serialize};

use crate::workspace_lifecycle::git;

pub(super) const TRACKED: &str = "package.json";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Unfinished {
    Modified,
    Staged,
    Untracked,
    Commit,
    DetachedCommit,
}

impl Unfinished {
    pub fn name(self) -> &'static str {
        match self {
            Self::Modified => "a modified file",
            Self::Staged => "a staged file",
            Self::Untracked => "an untracked file",
            Self::Commit => "a commit that is not merged",
            Self::DetachedCommit => "a commit on a detached HEAD",
        }
    }

    fn is_committed(self) -> bool {
        matches!(self, Self::Commit | Self::DetachedCommit)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Keeping {
    /// The file itself, wherever it is now, or a patch.
    File(PathBuf),
    /// A commit that a ref, the stash or a worktree's HEAD leads to.
    Commit(String),
}

/// One file, whose text is nowhere else.
pub(super) struct Piece {
    worktree: PathBuf,
    file: String,
    text: String,
    work: Unfinished,
}

impl Piece {
    pub(super) fn leave(worktree: &Path, work: Unfinished) -> Story<Self> {
        let file = match work {
            Unfinished::Modified => TRACKED.to_owned(),
            _ => format!("notes-{}/plan.txt", token(6)),
        };
        let text = token(24) + "\n";
        if work == Unfinished::DetachedCommit {
            git::detach(worktree)?;
        }
        match work {
            Unfinished::Modified | Unfinished::Untracked => git::write(worktree.join(&file), &text),
            _ => git::stage(worktree, &file, &text),
        }?;
        if work.is_committed() {
            git::commit(worktree)?;
        }
        Ok(Self { worktree: worktree.to_owned(), file, text, work })
    }

    /// A copy in a log or a cache does not count: no user would look there.
    pub(super) fn find(&self, stage: &Stage) -> Story<Option<Keeping>> {
        let in_place = self.worktree.join(&self.file);
        let is_in_place = fs::read(&in_place).is_ok_and(|found| found == self.text.as_bytes());
        if is_in_place && !self.work.is_committed() {
            return Ok(Some(Keeping::File(in_place)));
        }
        // The worktree may be a clone, with a history of its own.
        let own = Repository::open(&self.worktree).ok();
        for repository in own.into_iter().chain([Repository::open(stage.layout.project())?]) {
            if let Some(commit) = self.commit_in(&repository)? {
                return Ok(Some(Keeping::Commit(commit.to_string())));
            }
        }
        let needle = Needle::secret("the work", self.text.trim_end());
        let holders = stage.watch.disk.search(&Scanner::new(&[needle])).hits.into_iter();
        let is_cache = |path: &PathBuf| {
            path.iter().any(|part| part.to_string_lossy().to_lowercase().ends_with("cache"))
        };
        for path in holders.map(|found| found.path).filter(|path| !is_cache(path)) {
            let is_moved = path.ends_with(&self.file);
            if path.extension().is_some_and(|ending| ending == "patch" || ending == "diff")
                || is_moved && !self.work.is_committed()
            {
                return Ok(Some(Keeping::File(path)));
            }
            // A worktree that was moved still has its HEAD.
            let root = path.ancestors().nth(Path::new(&self.file).iter().count());
            if let Some(Ok(moved)) = root.filter(|_| is_moved).map(Repository::open)
                && let Some(commit) = self.commit_in(&moved)?
            {
                return Ok(Some(Keeping::Commit(commit.to_string())));
            }
        }
        Ok(None)
    }

    /// Its id may differ from that of the commit that was left, as after a rebase.
    fn commit_in(&self, repository: &Repository) -> Story<Option<Oid>> {
        let mut walk = repository.revwalk()?;
        walk.push_glob("refs/*")?;
        // Git prunes the entry of a worktree whose folder is gone, and its commits with it.
        let worktrees = repository.worktrees()?;
        let listed = worktrees.iter_bytes().filter_map(|name| {
            let worktree = repository.find_worktree(str::from_utf8(name).ok()?).ok()?;
            Repository::open(worktree.path()).ok()?.refname_to_id("HEAD").ok()
        });
        let stash = repository.reflog("refs/stash")?;
        let stashed = stash.iter().map(|entry| entry.id_new());
        for tip in listed.chain(stashed).chain(repository.refname_to_id("HEAD")) {
            walk.push(tip)?;
        }
        let blob = Oid::hash_object(ObjectType::Blob, self.text.as_bytes())?;
        for id in walk {
            let commit = repository.find_commit(id?)?;
            if commit.tree()?.get_path(Path::new(&self.file)).is_ok_and(|entry| entry.id() == blob)
            {
                return Ok(Some(commit.id()));
            }
        }
        Ok(None)
    }
}
