//! Reads the truth from the disk and from git, and changes neither.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use git2::{ObjectType, Oid};
use runcert_harness::evidence::facts::GitState;
use runcert_harness::input;
use runcert_harness::project::git::{GitFolder, Reachable};
use walkdir::WalkDir;

use crate::workspace_lifecycle::facts::{Checkout, Node, RepositoryState, Survey};

/// Looks at `folders`, without `store`, and at each of `repositories`.
pub fn survey(folders: &[&Path], store: &Path, repositories: &[&Path]) -> Survey {
    let git_folders = repositories.iter().filter_map(|main| main.join(".git").canonicalize().ok());
    let skipped: Vec<PathBuf> = git_folders.chain([store.to_owned()]).collect();
    let walks = folders.iter().flat_map(|folder| {
        let walk = WalkDir::new(folder).follow_root_links(false).into_iter();
        walk.filter_entry(|entry| !skipped.iter().any(|skipped| skipped == entry.path()))
    });
    // A mere `git status` rewrites the index of a repository that lies among the files.
    let entries = walks.flatten().filter(|entry| !entry.path().ends_with(".git/index"));
    let files = entries.filter_map(|entry| Some((as_text(entry.path()), node(entry.path())?)));
    let states = repositories.iter().filter_map(|main| Some((as_text(main), state(main)?)));
    Survey { files: files.collect(), repositories: states.collect(), ..Survey::default() }
}

/// Evidence is JSON, which holds only text.
fn as_text(path: &Path) -> PathBuf {
    path.to_string_lossy().into_owned().into()
}

pub fn node(path: &Path) -> Option<Node> {
    let kind = fs::symlink_metadata(path).ok()?.file_type();
    let read = match kind {
        _ if kind.is_dir() => Some(Node::Folder),
        _ if kind.is_symlink() => fs::read_link(path).ok().map(|to| Node::Link(as_text(&to))),
        _ if kind.is_file() => {
            Oid::hash_file(ObjectType::Blob, path).ok().map(|id| Node::File(id.to_string()))
        }
        _ => None,
    };
    Some(read.unwrap_or(Node::Unreadable))
}

/// Nothing, if git could not open it.
fn state(main: &Path) -> Option<RepositoryState> {
    let folder = main.join(".git");
    let git =
        Some(GitFolder::read(&folder).meaning()).filter(|git| git.refs.contains_key("HEAD"))?;
    // Each entry, because git passes over one that is half made.
    let worktrees = git.worktrees.iter().map(|name| {
        let entry = folder.join("worktrees").join(name);
        let link = entry.join(line(&entry.join("gitdir")).unwrap_or_default());
        let path = link.parent().unwrap_or(&link);
        // Git can be set to write these links as relative paths.
        let is_relative = path.components().any(|part| part.as_os_str() == "..");
        let path = path.canonicalize().ok().filter(|_| is_relative).unwrap_or(path.to_owned());
        (name.clone(), checkout(&entry, &GitFolder::read(&entry).meaning(), &path))
    });
    let refs = git.refs.keys().filter(|name| name.starts_with("refs/"));
    let refs = refs.filter_map(|name| Some((name.clone(), git.resolve(name)?.to_owned())));
    let (refs, worktrees): (BTreeMap<_, _>, BTreeMap<_, _>) = (refs.collect(), worktrees.collect());
    let (main, stash) = (checkout(&folder, &git, main), git.reflogs.get("refs/stash"));
    let stash = stash.cloned().unwrap_or_default();
    let heads = worktrees.values().chain([&main]).map(|checkout| &checkout.head);
    let tips = refs.values().chain(&stash).chain(heads).map(String::as_str);
    let Reachable { commits, blobs, broken, .. } = Reachable::from(&folder, tips);
    let setup = Some(git.setup);
    Some(RepositoryState { main, worktrees, refs, stash, commits, blobs, broken, setup })
}

fn checkout(git_folder: &Path, git: &GitState, path: &Path) -> Checkout {
    Checkout {
        path: as_text(path),
        head: git.refs.get("HEAD").cloned().unwrap_or_default(),
        lock: line(&git_folder.join("locked")),
        index: git.index.iter().map(|(file, entry)| (file.clone(), entry.id.clone())).collect(),
    }
}

fn line(file: &Path) -> Option<String> {
    let bytes = input::read(file, 1 << 20).ok()?;
    Some(String::from_utf8_lossy(&bytes).trim_end().to_owned())
}
