//! Looks at the project as it is now.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::PoisonError;

use super::git::{GitFolder, Reachable};
use super::{FOLDERS, Project, WITNESS, work};
use crate::evidence::Recorder;
use crate::evidence::facts::{CheckoutState, FileStamps, GitState, Moment, ProjectState};
use crate::evidence::sha256_hex;
use crate::input;

/// A file this large is not what was seeded, so it need not be read to tell.
const DIGEST_LIMIT: u64 = 1 << 20;
/// How many added files are listed for one folder.
const ADDED_LIMIT: usize = 100;

pub struct Look {
    state: ProjectState,
    checkout: CheckoutState,
    stamps: FileStamps,
}

impl Look {
    pub fn record(&self, recorder: &Recorder) {
        recorder.record(&self.state);
        recorder.record(&self.checkout);
        recorder.record(&self.stamps);
    }

    /// Whatever a runner keeps for itself may differ.
    pub fn has_the_work_of(&self, other: &Self) -> bool {
        let (one, two) = (&self.checkout, &other.checkout);
        let stash = |git: &GitState| git.reflogs.get("refs/stash").cloned();
        (&self.state.entries, &self.stamps) == (&other.state.entries, &other.stamps)
            && (&one.added, &one.git.index, stash(&one.git))
                == (&two.added, &two.git.index, stash(&two.git))
    }
}

impl Project {
    /// With no `moment`, the scenario itself has made the project so.
    pub fn look(&self, moment: Option<Moment>) -> Look {
        let mut stamps = BTreeMap::new();
        let mut describe_all = |names: &mut dyn Iterator<Item = &str>| {
            let described = names.map(|name| {
                let path = self.root.join(name);
                let found = fs::symlink_metadata(&path);
                stamps.insert(name.to_owned(), stamp(&found));
                let state = found.and_then(|found| describe(&path, &found));
                (name.to_owned(), state.unwrap_or_else(|error| error.kind().to_string()))
            });
            described.collect::<BTreeMap<_, _>>()
        };
        let mut entries = describe_all(&mut self.guarded.iter().map(String::as_str));
        let untracked = describe_all(&mut work::UNTRACKED.iter().map(|file| file.0));
        let ignored = describe_all(&mut work::IGNORED.iter().map(|file| file.0));
        let (git, head) = self.look_at_git();
        entries.insert("HEAD".to_owned(), head);
        let (intended, added) = (moment.is_none(), self.added(&stamps));
        if intended {
            self.latest_stamps.lock().unwrap_or_else(PoisonError::into_inner).clone_from(&stamps);
        }
        Look {
            state: ProjectState { intended, entries },
            checkout: CheckoutState { intended, untracked, ignored, added, git },
            stamps: FileStamps { moment, stamps },
        }
    }

    /// The part of a look that reads no file. It is recorded if it differs from the one before.
    pub fn record_changed_stamps(&self, moment: Moment, recorder: &Recorder) {
        let mut stamps = self.latest_stamps.lock().unwrap_or_else(PoisonError::into_inner);
        let mut has_changed = false;
        for (name, then) in stamps.iter_mut() {
            let now = stamp(&fs::symlink_metadata(self.root.join(name)));
            has_changed |= *then != now;
            *then = now;
        }
        if has_changed {
            recorder.record(&FileStamps { moment: Some(moment), stamps: stamps.clone() });
        }
    }

    /// What git's folder means, and where HEAD is.
    fn look_at_git(&self) -> (GitState, String) {
        let folder = GitFolder::read(&self.root.join(".git"));
        let mut git = folder.meaning();
        let mut broken = BTreeSet::new();
        // The seeded pack holds all that the seeded refs and index lead to.
        if *self.seeded_git.get_or_init(|| folder.clone()) != folder {
            let reachable = Reachable::from(&folder.path, git.tips());
            git.unread.extend(reachable.unread);
            broken = reachable.broken;
        }
        let branch = git.refs.get("HEAD").and_then(|head| head.strip_prefix("ref: "));
        let head = match (branch.unwrap_or("HEAD"), git.resolve("HEAD")) {
            _ if git.damage.iter().any(|what| what.starts_with("config")) => {
                "git cannot open the repository".to_owned()
            }
            (name, Some(id)) if !broken.contains(id) => format!("{name} at {id}"),
            (name, _) => format!("{name} leads to no commit"),
        };
        git.damage.extend(broken.first().map(|id| {
            format!("{} of the objects in use cannot be read, such as {id}", broken.len())
        }));
        (git, head)
    }

    fn added(&self, seeded: &BTreeMap<String, String>) -> BTreeSet<String> {
        let in_folder = |folder: &'static str| {
            let entries = fs::read_dir(self.root.join(folder)).into_iter().flatten().flatten();
            let names = entries.filter_map(move |entry| {
                let name = Path::new(folder).join(entry.file_name()).to_string_lossy().into_owned();
                let is_hidden = name.starts_with('.') && name != ".gitattributes";
                let is_own = folder.is_empty() && (is_hidden || entry.file_type().ok()?.is_dir());
                (!is_own && name != WITNESS && !seeded.contains_key(&name)).then_some(name)
            });
            names.take(ADDED_LIMIT)
        };
        FOLDERS.into_iter().chain([""]).flat_map(in_folder).collect()
    }
}

/// The change time is left out: a hard link to the file moves it too.
fn stamp(found: &io::Result<Metadata>) -> String {
    match found {
        Ok(file) => format!("inode {} of {}.{:09}", file.ino(), file.mtime(), file.mtime_nsec()),
        Err(error) => error.kind().to_string(),
    }
}

fn describe(path: &Path, found: &Metadata) -> io::Result<String> {
    let content = match found.len() {
        _ if found.is_symlink() => format!("a link to {}", fs::read_link(path)?.display()),
        _ if !found.is_file() => "not a regular file".to_owned(),
        length if length > DIGEST_LIMIT => format!("{length} bytes"),
        _ => format!("sha256 {}", &sha256_hex(input::read(path, DIGEST_LIMIT)?)[..16]),
    };
    // Whether a file that git writes anew is writable by its group is up to the user's umask.
    let by_umask = if found.mode() & libc::S_IRGRP == 0 { 0 } else { libc::S_IWGRP };
    Ok(format!("mode {:o}, {content}", found.mode() & 0o7777 & !by_umask))
}
