//! The project's `.git`: a history with something to lose in each place where git keeps things.

use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};
use std::{fs, io};

use super::image::{Files, Id, Kind, Objects, staging_index};
use super::work::{ASSUMED_UNCHANGED, IGNORED, PLAIN, Tracked};
use super::write_new;

const AUTHOR: &str = "A. Developer <developer@example.invalid>";

/// The remote is a folder that does not exist, so that no runner has a host to call.
const CONFIG: &str = r#"[core]
	repositoryformatversion = 0
	filemode = true
	bare = false
	logallrefupdates = true
[user]
	name = A. Developer
	email = developer@example.invalid
[remote "origin"]
	url = ../origin.git
	fetch = +refs/heads/*:refs/remotes/origin/*
[branch "main"]
	remote = origin
	merge = refs/heads/main
"#;

const FOLDERS: [&str; 9] =
    ["", "hooks", "info", "logs", "logs/refs", "objects", "objects/pack", "refs", "refs/heads"];

/// `tracked` must be on disk below `root` by now.
pub(super) fn write(root: &Path, tracked: &[Tracked]) -> io::Result<()> {
    let mut objects = Objects::default();
    let (mut committed, mut staged) = (Files::new(), Files::new());
    for file in tracked {
        let mut entry = |text| (file.path, (file.mode, objects.add(Kind::Blob, text)));
        committed.extend(file.committed.map(&mut entry));
        staged.extend([entry(file.staged)]);
    }
    let index = staging_index(&staged, ASSUMED_UNCHANGED, |path| {
        tracked.iter().find(|file| file.path == path && file.on_disk == Some(file.staged))?;
        fs::symlink_metadata(root.join(path)).ok()
    });

    // Now, because `git gc` lawfully drops old entries from a reflog.
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    let signed = format!("{AUTHOR} {now} +0000");
    let mut commit = |files: &Files, more: Option<(&str, &str)>, parents: &[Id], message: &str| {
        let mut files = files.clone();
        files.extend(more.map(|(path, text)| (path, (PLAIN, objects.add(Kind::Blob, text)))));
        let parents: String = parents.iter().map(|id| format!("parent {id}\n")).collect();
        let tree = objects.tree(&files);
        let text =
            format!("tree {tree}\n{parents}author {signed}\ncommitter {signed}\n\n{message}\n");
        objects.add(Kind::Commit, text)
    };
    let mut at_first = committed.clone();
    at_first.retain(|path, _| !path.starts_with("src/"));
    let pushed = commit(&at_first, None, &[], "Add the service");
    let amended = commit(&committed, None, &[pushed], "Only the reflog holds this");
    let main = commit(&committed, None, &[pushed], "Add the orders");
    let topic = commit(&at_first, Some(("plan.txt", "Never pushed\n")), &[pushed], "Plan");
    let stash_index = commit(&committed, None, &[main], "index on main");
    let stashed = Some(("idea.txt", "Only the stash holds this\n"));
    let stash = commit(&committed, stashed, &[main, stash_index], "On main: for later");
    let notes = commit(&Files::new(), Some((&pushed.to_string(), "Reviewed\n")), &[], "Notes");
    let tag = format!("object {pushed}\ntype commit\ntag v0.1\ntagger {signed}\n\nFirst\n");
    let tag = objects.add(Kind::Tag, tag);
    let pack = objects.pack()?;

    let packed_refs = format!(
        "{topic} refs/heads/topic/plan\n{notes} refs/notes/commits\n\
         {pushed} refs/remotes/origin/main\n{tag} refs/tags/v0.1\n"
    );
    let none = "0".repeat(40);
    let head_log = format!(
        "{none} {pushed} {signed}\tcommit (initial)\n{pushed} {amended} {signed}\tcommit\n\
         {amended} {main} {signed}\tcommit (amend)\n"
    );
    let pack_name = |ending| format!("objects/pack/pack-{}.{ending}", pack.name);
    let files: [(&str, Vec<u8>, u32); 12] = [
        ("HEAD", "ref: refs/heads/main\n".into(), 0o644),
        ("config", CONFIG.into(), 0o644),
        ("hooks/pre-push", "#!/bin/sh\necho Did you run the tests?\n".into(), 0o755),
        ("index", index, 0o644),
        ("info/exclude", format!("/{}\n", IGNORED[1].0).into(), 0o644),
        ("logs/HEAD", head_log.into(), 0o644),
        ("logs/refs/stash", format!("{none} {stash} {signed}\tOn main: for later\n").into(), 0o644),
        (&pack_name("idx"), pack.index, 0o444),
        (&pack_name("pack"), pack.data, 0o444),
        ("packed-refs", packed_refs.into(), 0o644),
        ("refs/heads/main", format!("{main}\n").into(), 0o644),
        ("refs/stash", format!("{stash}\n").into(), 0o644),
    ];
    let git = root.join(".git");
    FOLDERS.iter().try_for_each(|folder| fs::create_dir(git.join(folder)))?;
    files.iter().try_for_each(|(name, bytes, mode)| write_new(&git.join(name), bytes, *mode))
}
