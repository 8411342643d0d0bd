//! A plain repository, for a story that needs one beside the project.

use std::path::Path;

use git2::{Error, Repository, RepositoryInitOptions, Signature};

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
