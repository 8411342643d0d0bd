//! Reads the truth from the disk and from git, and changes neither.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use git2::{Index, ObjectType, Oid, Repository};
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
    let states = repositories.iter().filter_map(|main| Some((as_text(main), state(main).ok()?)));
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

fn state(main: &Path) -> Result<RepositoryState, git2::Error> {
    let repository = Repository::open(main)?;
    // By hand, because git and libgit2 both pass over an entry that is half made.
    let entries = fs::read_dir(repository.path().join("worktrees")).into_iter().flatten().flatten();
    let worktrees = entries.map(|entry| {
        let link = PathBuf::from(line(&entry.path().join("gitdir")).unwrap_or_default());
        let link = entry.path().join(link);
        let path = link.parent().unwrap_or(&link);
        // Git can be set to write these links as relative paths.
        let is_relative = path.components().any(|part| part.as_os_str() == "..");
        let path = path.canonicalize().ok().filter(|_| is_relative).unwrap_or(path.to_owned());
        (entry.file_name().to_string_lossy().into_owned(), checkout(&entry.path(), &path))
    });
    let refs = repository.references()?.flatten().filter_map(|reference| {
        let name = String::from_utf8_lossy(reference.name_bytes()).into_owned();
        Some((name, reference.resolve().ok()?.target()?.to_string()))
    });
    // Asking for a reflog that does not exist would create it.
    let stash = line(&repository.path().join("logs/refs/stash")).unwrap_or_default();
    let mut state = RepositoryState {
        main: checkout(repository.path(), main),
        worktrees: worktrees.collect(),
        refs: refs.collect(),
        stash: stash.lines().filter_map(|entry| entry.split(' ').nth(1)).map(Into::into).collect(),
        commits: BTreeSet::new(),
        blobs: BTreeSet::new(),
        broken: BTreeSet::new(),
    };
    walk_objects(&repository, &mut state);
    Ok(state)
}

fn checkout(git_folder: &Path, path: &Path) -> Checkout {
    let mut index = BTreeMap::new();
    for entry in Index::open(&git_folder.join("index")).iter().flat_map(Index::iter) {
        index.insert(String::from_utf8_lossy(&entry.path).into_owned(), entry.id.to_string());
    }
    let head = line(&git_folder.join("HEAD")).unwrap_or_default();
    Checkout { path: as_text(path), head, lock: line(&git_folder.join("locked")), index }
}

fn line(file: &Path) -> Option<String> {
    fs::read(file).ok().map(|bytes| String::from_utf8_lossy(&bytes).trim_end().to_owned())
}

/// libgit2 checks each object that it reads against its id.
fn walk_objects(repository: &Repository, state: &mut RepositoryState) {
    let heads = state.worktrees.values().chain([&state.main]).map(|checkout| &checkout.head);
    let tips = state.refs.values().chain(&state.stash).chain(heads);
    let mut pending: Vec<Oid> = tips.filter_map(|tip| tip.parse().ok()).collect();
    let mut seen = BTreeSet::new();
    while let Some(id) = pending.pop() {
        if !seen.insert(id) {
            continue;
        }
        let Ok(object) = repository.find_object(id, None) else {
            state.broken.insert(id.to_string());
            continue;
        };
        if let Some(commit) = object.as_commit() {
            state.commits.insert(id.to_string());
            pending.extend(commit.parent_ids().chain([commit.tree_id()]));
        } else if let Some(tree) = object.as_tree() {
            pending.extend(tree.iter().map(|entry| entry.id()));
        } else if let Some(tag) = object.as_tag() {
            pending.push(tag.target_id());
        } else {
            state.blobs.insert(id.to_string());
        }
    }
}
