//! A project's git repository: its one commit, and where HEAD is now.

use std::os::unix::fs::FileTypeExt;
use std::path::Path;

use git2::{Error, Repository, RepositoryInitOptions, Signature};
use walkdir::{DirEntry, WalkDir};

/// libgit2 sets itself up at its first call, which a process that has time to spare can make early.
pub(crate) fn load_git() {
    git2::opts::enable_caching(true);
}

/// Makes `root` a repository whose `main` has one commit, of `files`.
pub fn new_repository(root: &Path, files: &[&str]) -> Result<Repository, Error> {
    let mut options = RepositoryInitOptions::new();
    let repository =
        Repository::init_opts(root, options.initial_head("main").external_template(false))?;
    commit(&repository, files).map(|()| repository)
}

fn commit(repository: &Repository, files: &[&str]) -> Result<(), Error> {
    let mut index = repository.index()?;
    files.iter().try_for_each(|file| index.add_path(Path::new(file)))?;
    index.write()?;
    let tree = repository.find_tree(index.write_tree()?)?;
    let author = Signature::now("runcert", "runcert@example.invalid")?;
    repository.commit(Some("HEAD"), &author, &author, "Seed the project", &tree, &[]).map(drop)
}

/// Opens a repository that a runner has had its hands on.
pub(super) fn reopen(root: &Path) -> Result<Repository, Error> {
    // libgit2 would block on a FIFO.
    let mut entries = WalkDir::new(root.join(".git")).into_iter().flatten();
    let is_fifo = |entry: &DirEntry| match entry.path_is_symlink() {
        true => entry.path().metadata().is_ok_and(|found| found.file_type().is_fifo()),
        false => entry.file_type().is_fifo(),
    };
    if let Some(fifo) = entries.find(is_fifo) {
        return Err(Error::from_str(&format!("{} is a FIFO", fifo.path().display())));
    }
    Repository::open(root)
}

pub(super) fn describe_head(repository: Repository) -> Result<String, Error> {
    let head = repository.head()?;
    let branch = String::from_utf8_lossy(head.name_bytes()).into_owned();
    Ok(format!("{branch} at {}", head.peel_to_commit()?.id()))
}
