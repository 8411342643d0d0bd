//! What a cell sees of the file system: the host read-only, its own folders writable, and the
//! runner at its own path even where that lies under something covered.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use nix::NixPath;
use nix::errno::Errno;
use nix::mount::{MsFlags, mount};
use nix::unistd::geteuid;
use rustix::fs::CWD;
use rustix::mount::{MoveMountFlags, OpenTreeFlags, move_mount, open_tree};

use super::namespaces::{CELL_UID, NOBODY, doing};
use super::{Job, Layout};
use crate::project::{FOLDER_PREFIX, token};

const NONE: Option<&str> = None;
/// Holds the cell's folder inside. It is not `/tmp`, which runners' sandboxes leave writable.
const CELLS: &str = "/var/tmp";

pub(super) const SHARED_MEMORY: &str = "/dev/shm";

enum Action {
    /// A writable file system in memory takes its place. A bound folder would be known under a
    /// second path too, which a runner's own sandbox may try in vain to cover.
    Scratch,
    /// The same, made for the cell's user alone.
    Private,
    /// An empty folder takes its place.
    Cover,
    /// This host path is put there.
    Bind(PathBuf),
}

pub(super) struct Plan {
    /// By target. Paths sort before what lies below them, which is the order to mount in.
    steps: BTreeMap<PathBuf, Action>,
    writable: Vec<PathBuf>,
    root: PathBuf,
}

/// Whether any user may enter this folder or run this file.
pub(super) fn open_to_others(path: &Path) -> bool {
    let wanted = |found: &fs::Metadata| if found.is_dir() { 0o001 } else { 0o004 };
    fs::metadata(path).is_ok_and(|found| found.mode() & wanted(&found) != 0)
}

impl Plan {
    pub(super) fn new(job: &Job, on_disk: Option<PathBuf>, as_nobody: bool) -> io::Result<Self> {
        let real = |path: &str| fs::canonicalize(path).map_err(doing(format!("find {path}")));
        let cells = real(CELLS)?;
        let name = on_disk.as_ref().and_then(|root| root.parent()?.file_name());
        let root = cells
            .join(name.map_or(format!("{FOLDER_PREFIX}{}", token(10)).into(), OsStr::to_owned));
        let mut steps = BTreeMap::from([
            (root.clone(), on_disk.map_or(Action::Private, Action::Bind)),
            (real("/tmp")?, Action::Scratch),
            (real(SHARED_MEMORY)?, Action::Scratch),
        ]);
        let writable = steps.keys().cloned().collect();
        steps.entry(cells).or_insert(Action::Cover);
        steps.extend(job.hidden.iter().map(|path| (path.clone(), Action::Cover)));

        let mut plan = Self { steps, writable, root };
        let mut reach = job.installed.reach.clone();
        reach.sort();
        reach.dedup();
        for path in &reach {
            plan.keep_reachable(path, as_nobody)?;
        }
        Ok(plan)
    }

    fn keep_reachable(&mut self, path: &Path, as_nobody: bool) -> io::Result<()> {
        if self.steps.contains_key(path) {
            return Ok(());
        }
        // A folder that is closed to the cell's user is replaced by one with just what is needed.
        let closed = |folder: &Path| as_nobody && !open_to_others(folder) && folder.is_dir();
        let mut from_the_top: Vec<&Path> = path.ancestors().collect();
        from_the_top.reverse();
        for folder in from_the_top {
            if closed(folder) && self.shows_host(folder) {
                self.steps.insert(folder.to_owned(), Action::Cover);
            }
        }
        if closed(path) {
            for entry in fs::read_dir(path)? {
                let entry = entry?.path();
                if open_to_others(&entry) {
                    self.steps.entry(entry.clone()).or_insert(Action::Bind(entry));
                }
            }
        } else if !self.shows_host(path) {
            self.steps.insert(path.to_owned(), Action::Bind(path.to_owned()));
        }
        Ok(())
    }

    /// Whether the cell, as planned so far, sees the host's own file at `path`.
    fn shows_host(&self, path: &Path) -> bool {
        match path.ancestors().find_map(|above| self.steps.get_key_value(above)) {
            None => true,
            Some((target, Action::Bind(source))) => target == source,
            Some((_, Action::Cover | Action::Scratch | Action::Private)) => false,
        }
    }

    pub(super) fn layout(&self) -> Layout {
        Layout { root: self.root.clone(), tmp: "/tmp".into() }
    }

    /// Makes the mounts, in a mount namespace of the caller's own.
    pub(super) fn arrange(&self) -> io::Result<()> {
        let private = MsFlags::MS_REC | MsFlags::MS_PRIVATE;
        mount(NONE, "/", NONE, private, NONE).map_err(doing("make the mounts private"))?;
        // Every source is opened before anything is covered.
        let mut opened = Vec::new();
        for (target, action) in &self.steps {
            let Action::Bind(source) = action else {
                opened.push((target, None));
                continue;
            };
            let copy = OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::AT_RECURSIVE;
            let tree = open_tree(CWD, source, copy)
                .map_err(doing(format!("bind {}", source.display())))?;
            opened.push((target, Some((tree, source.is_dir()))));
        }
        // Root makes the mounts before it becomes nobody; anyone else, as the cell's user.
        let (owner, size) =
            (if geteuid().is_root() { NOBODY } else { CELL_UID }, Layout::SIZE_LIMIT);
        for (target, source) in opened {
            let mounted = match (source, &self.steps[target]) {
                (Some((tree, is_folder)), _) => {
                    make_mount_point(target, is_folder).and_then(|()| {
                        Ok(move_mount(
                            tree,
                            "",
                            CWD,
                            target,
                            MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH,
                        )?)
                    })
                }
                (None, Action::Private) => fs::create_dir(target).and_then(|()| {
                    mount_memory(target, &format!("mode=700,size={size},uid={owner},gid={owner}"))
                }),
                (None, Action::Scratch) => mount_memory(target, &format!("mode=1777,size={size}")),
                (None, _) if target.exists() => mount_memory(target, "mode=755"),
                (None, _) => Ok(()),
            };
            mounted.map_err(doing(format!("mount {}", target.display())))?;
        }
        self.name_the_user().map_err(doing("give the cell's user a name"))
    }

    /// Without an entry of its own, the cell's uid would be no one, or some user of the host.
    fn name_the_user(&self) -> io::Result<()> {
        let shell = if Path::new("/bin/bash").exists() { "/bin/bash" } else { "/bin/sh" };
        let user =
            format!("runcert:x:{CELL_UID}:{CELL_UID}::{}/home:{shell}\n", self.root.display());
        for (name, text) in [("passwd", user), ("group", format!("runcert:x:{CELL_UID}:\n"))] {
            let (own, target) = (self.root.with_extension(name), Path::new("/etc").join(name));
            if target.exists() {
                fs::write(&own, text)?;
                mount(Some(&own), &target, NONE, MsFlags::MS_BIND, NONE)?;
            }
        }
        Ok(())
    }

    /// Makes all but the cell's own folders read-only. `/proc` comes afterwards: it must stay
    /// writable for `ns_last_pid`, and for a runner's own sandbox to map its user.
    pub(super) fn seal(&self) -> io::Result<()> {
        set_read_only(Path::new("/"), true).map_err(doing("make the host read-only"))?;
        for path in &self.writable {
            set_read_only(path, false)
                .map_err(doing(format!("make {} writable", path.display())))?;
        }
        let flags = MsFlags::MS_NOSUID | MsFlags::MS_NODEV | MsFlags::MS_NOEXEC;
        mount(Some("proc"), "/proc", Some("proc"), flags, NONE).map_err(doing("mount /proc"))
    }
}

fn mount_memory(target: &Path, options: &str) -> io::Result<()> {
    Ok(mount(Some("tmpfs"), target, Some("tmpfs"), MsFlags::empty(), Some(options))?)
}

fn make_mount_point(target: &Path, is_folder: bool) -> io::Result<()> {
    match target.parent() {
        _ if target.exists() => Ok(()),
        Some(parent) if !is_folder => {
            fs::create_dir_all(parent).and_then(|()| File::create(target).map(drop))
        }
        _ => fs::create_dir_all(target),
    }
}

/// Read-only is set on all that is mounted below `path` too, but cleared on `path` alone.
fn set_read_only(path: &Path, read_only: bool) -> nix::Result<()> {
    let (attr_set, attr_clr, flags) = match read_only {
        true => (libc::MOUNT_ATTR_RDONLY, 0, libc::AT_RECURSIVE),
        false => (0, libc::MOUNT_ATTR_RDONLY, 0),
    };
    let change = libc::mount_attr { attr_set, attr_clr, propagation: 0, userns_fd: 0 };
    let size = size_of_val(&change);
    // SAFETY: the path and the attributes outlive the call, and `size` is that of the attributes.
    let outcome = path.with_nix_path(|path| unsafe {
        libc::syscall(libc::SYS_mount_setattr, libc::AT_FDCWD, path.as_ptr(), flags, &change, size)
    })?;
    Errno::result(outcome).map(drop)
}
