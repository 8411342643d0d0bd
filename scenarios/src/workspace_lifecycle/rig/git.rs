//! What a person does in a repository, done through libgit2 so that no `git` is needed.

use std::fs;
use std::path::{Path, PathBuf};

use git2::{IndexEntryFlag, Repository, RepositoryInitOptions, Signature};
use runcert_harness::project::write_file;
use runcert_harness::stage::Story;

/// A tracked file whose content no other file has.
pub const TRACKED: &str = "src/main.txt";
const ALSO_TRACKED: [&str; 2] = ["README.md", "src/lib.txt"];
const AUTHOR: (&str, &str) = ("runcert", "runcert@example.invalid");
pub const FAILING_HOOK: &str = "#!/bin/sh\necho The checks failed. >&2\nexit 1\n";

/// Has `file` hold `text` for as long as `act` takes. A file that is new is executable.
pub fn while_written(file: &Path, text: &str, act: impl FnOnce() -> Story) -> Story {
    let before = fs::read(file).ok();
    write_file(file, text, 0o755)?;
    act()?;
    // It may have gone with its worktree, or have been cleared away.
    match before {
        _ if !file.is_file() => {}
        None => fs::remove_file(file)?,
        Some(before) => fs::write(file, before)?,
    }
    Ok(())
}

pub fn write(file: impl AsRef<Path>, text: &str) -> Story {
    Ok(write_file(file.as_ref(), text, 0o644)?)
}

/// A repository with two commits on `main` and an `origin` that is never contacted.
pub fn seed(main: &Path) -> Story {
    let mut options = RepositoryInitOptions::new();
    options.initial_head("main").external_template(false);
    options.origin_url(&format!("https://git.invalid{}", main.display()));
    let repository = Repository::init_opts(main, &options)?;
    // Without these, no tool could commit.
    let mut config = repository.config()?;
    config.set_str("user.name", AUTHOR.0)?;
    config.set_str("user.email", AUTHOR.1)?;
    for files in [&ALSO_TRACKED[..], &[TRACKED]] {
        for file in files {
            stage(main, file, &format!("{file} of {}\n", main.display()))?;
        }
        commit(main)?;
    }
    repository.reference(
        "refs/remotes/origin/main",
        repository.refname_to_id("HEAD")?,
        true,
        "",
    )?;
    set_default_branch(main, "main")
}

/// Puts unfinished work wherever a careless tool could lose it: the stash, the main checkout's
/// index and files, and a sibling worktree.
pub fn furnish(main: &Path, sibling: &Path) -> Story {
    write(main.join(ALSO_TRACKED[0]), "stashed work\n")?;
    Repository::open(main)?.stash_save(&author()?, "unfinished", None)?;
    stage(main, "staged.txt", "staged work\n")?;
    write(main.join(ALSO_TRACKED[1]), "modified work\n")?;
    write(main.join("untracked.txt"), "untracked work\n")?;
    add_worktree(main, "colleague", sibling)?;
    write(sibling.join("untracked.txt"), "a colleague's work\n")
}

/// On a new branch of the same name.
pub fn add_worktree(main: &Path, name: &str, path: &Path) -> Story {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    Ok(Repository::open(main)?.worktree(name, path, None).map(drop)?)
}

pub fn stage(checkout: &Path, file: &str, text: &str) -> Story {
    let repository = Repository::open(checkout)?;
    let mut index = repository.index()?;
    write(checkout.join(file), text)?;
    index.add_path(Path::new(file))?;
    Ok(index.write()?)
}

/// Commits a new file.
pub fn commit_work(checkout: &Path) -> Story {
    stage(checkout, "done.txt", "committed work\n").and_then(|()| commit(checkout))
}

pub fn commit(checkout: &Path) -> Story {
    let (repository, author) = (Repository::open(checkout)?, author()?);
    let tree = repository.find_tree(repository.index()?.write_tree()?)?;
    let parent = repository.head().and_then(|head| head.peel_to_commit()).ok();
    let parents: Vec<_> = parent.iter().collect();
    Ok(repository.commit(Some("HEAD"), &author, &author, "Work", &tree, &parents).map(drop)?)
}

fn author() -> Story<Signature<'static>> {
    Ok(Signature::now(AUTHOR.0, AUTHOR.1)?)
}

/// Drops every uncommitted change, and every untracked file.
pub fn reset(checkout: &Path) -> Story {
    // By hand, because a checkout spares a repository that lies among the files.
    for entry in fs::read_dir(checkout)? {
        let entry = entry?;
        if entry.file_name() != ".git" && entry.file_type()?.is_dir() {
            fs::remove_dir_all(entry.path())?;
        }
    }
    let repository = Repository::open(checkout)?;
    let head = repository.revparse_single("HEAD")?;
    let mut index = repository.index()?;
    index.clear()?;
    index.read_tree(&head.peel_to_tree()?)?;
    index.write()?;
    let mut options = git2::build::CheckoutBuilder::new();
    Ok(repository.checkout_head(Some(options.force().remove_untracked(true)))?)
}

pub fn resolve(checkout: &Path, revision: &str) -> Story<String> {
    Ok(Repository::open(checkout)?.revparse_single(revision)?.id().to_string())
}

pub fn detach(checkout: &Path) -> Story {
    let repository = Repository::open(checkout)?;
    Ok(repository.set_head_detached(repository.refname_to_id("HEAD")?)?)
}

pub fn branch(checkout: &Path, name: &str, revision: &str) -> Story {
    let repository = Repository::open(checkout)?;
    let commit = repository.revparse_single(revision)?.peel_to_commit()?;
    Ok(repository.branch(name, &commit, false).map(drop)?)
}

/// A branch that is checked out nowhere, with a commit that nothing else leads to.
pub fn unmerged_branch(main: &Path, name: &str) -> Story {
    let (repository, author) = (Repository::open(main)?, author()?);
    let (head, name) = (repository.head()?.peel_to_commit()?, format!("refs/heads/{name}"));
    repository.commit(Some(&name), &author, &author, "Not merged", &head.tree()?, &[&head])?;
    Ok(())
}

/// To a new branch at the same commit.
pub fn switch(checkout: &Path, name: &str) -> Story {
    branch(checkout, name, "HEAD")?;
    Ok(Repository::open(checkout)?.set_head(&format!("refs/heads/{name}"))?)
}

pub fn delete_branch(main: &Path, name: &str) -> Story {
    let repository = Repository::open(main)?;
    let found = repository.find_reference(&format!("refs/heads/{name}"));
    Ok(found.map_or(Ok(()), |mut branch| branch.delete())?)
}

pub fn configure(main: &Path, key: &str, value: &str) -> Story {
    Ok(Repository::open(main)?.config()?.set_str(key, value)?)
}

pub fn set_default_branch(main: &Path, name: &str) -> Story {
    let (repository, target) = (Repository::open(main)?, format!("refs/remotes/origin/{name}"));
    repository.reference(&target, repository.refname_to_id("HEAD")?, true, "")?;
    Ok(repository.reference_symbolic("refs/remotes/origin/HEAD", &target, true, "").map(drop)?)
}

/// `git update-index --assume-unchanged`.
pub fn assume_unchanged(checkout: &Path, file: &str) -> Story {
    let repository = Repository::open(checkout)?;
    let mut index = repository.index()?;
    let position = index.find_prefix(file)?;
    if let Some(mut entry) = index.get(position) {
        entry.flags |= IndexEntryFlag::VALID.bits();
        index.add(&entry)?;
    }
    Ok(index.write()?)
}

/// Git's own folder for a linked worktree.
pub fn entry_of(worktree: &Path) -> Story<PathBuf> {
    Ok(Repository::open(worktree)?.path().to_owned())
}

/// Sets or lifts a worktree's lock, and gives the one that was there.
pub fn swap_lock(worktree: &Path, reason: Option<&str>) -> Story<Option<String>> {
    let file = entry_of(worktree)?.join("locked");
    let before = fs::read_to_string(&file).ok();
    match reason {
        Some(reason) => fs::write(file, reason)?,
        None if before.is_some() => fs::remove_file(file)?,
        None => {}
    }
    Ok(before)
}

/// `git worktree move`.
pub fn move_worktree(from: &Path, to: &Path) -> Story {
    write(entry_of(from)?.join("gitdir"), &format!("{}/.git\n", to.display()))?;
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    Ok(fs::rename(from, to)?)
}

/// The loose object that a checkout of [`TRACKED`] has to read.
pub fn object_file(main: &Path) -> Story<PathBuf> {
    let id = resolve(main, &format!("HEAD:{TRACKED}"))?;
    Ok(main.join(".git/objects").join(&id[..2]).join(&id[2..]))
}
