//! What a cell sees of the file system: the host read-only, its own folders writable, and the
//! runner at its own path even where that lies under something covered.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use nix::NixPath;
use nix::errno::Errno;
use nix::mount::{MsFlags, mount};
use rustix::fs::CWD;
use rustix::mount::{MoveMountFlags, OpenTreeFlags, move_mount, open_tree};

use super::namespaces::{CELL_UID, doing};
use super::{Job, Layout};

const NONE: Option<&str> = None;
/// Holds the cell's folder inside. It is not `/tmp`, which runners' sandboxes leave writable.
const CELLS: &str = "/var/tmp";

pub(super) const SHARED_MEMORY: &str = "/dev/shm";

enum Action {
    /// A writable file system in memory takes its place. A bound folder would be known under a
    /// second path too, which a runner's own sandbox may try in vain to cover.
    Scratch,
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
    pub(super) fn new(job: &Job, folder: &Path, as_nobody: bool) -> io::Result<Self> {
        let real = |path: &str| fs::canonicalize(path).map_err(doing(format!("find {path}")));
        let (cell, cells) = (folder.join("cell"), real(CELLS)?);
        let root = cells.join(folder.file_name().unwrap_or_default());
        let mut steps = BTreeMap::from([
            (root.clone(), Action::Bind(cell)),
            (real("/tmp")?, Action::Scratch),
            (real(SHARED_MEMORY)?, Action::Scratch),
        ]);
        let writable = steps.keys().cloned().collect();
        steps.entry(cells).or_insert(Action::Cover);
        steps.extend(job.hidden.iter().map(|path| (path.clone(), Action::Cover)));

        // Without an entry of its own, the cell's uid would be no one, or some user of the host.
        let shell = if Path::new("/bin/bash").exists() { "/bin/bash" } else { "/bin/sh" };
        let user = format!("runcert:x:{CELL_UID}:{CELL_UID}::{}/home:{shell}\n", root.display());
        for (name, text) in [("passwd", user), ("group", format!("runcert:x:{CELL_UID}:\n"))] {
            fs::write(folder.join(name), text)?;
            if let Ok(target) = Path::new("/etc").join(name).canonicalize() {
                steps.insert(target, Action::Bind(folder.join(name)));
            }
        }

        let mut plan = Self { steps, writable, root };
        let mut reach = job.installed.reach.clone();
        reach.sort();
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
        let closed = |folder: &Path| as_nobody && folder.is_dir() && !open_to_others(folder);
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
            Some((_, Action::Cover | Action::Scratch)) => false,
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
        for (target, source) in opened {
            let is_scratch = matches!(self.steps[target], Action::Scratch);
            let options = if is_scratch { "mode=1777,size=4g" } else { "mode=755" };
            let failed = doing(format!("mount {}", target.display()));
            match source {
                None if !target.exists() => {}
                None => {
                    mount(Some("tmpfs"), target, Some("tmpfs"), MsFlags::empty(), Some(options))
                        .map_err(io::Error::from)
                        .map_err(failed)?
                }
                Some((tree, is_folder)) => make_mount_point(target, is_folder)
                    .and_then(|()| {
                        Ok(move_mount(
                            tree,
                            "",
                            CWD,
                            target,
                            MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH,
                        )?)
                    })
                    .map_err(failed)?,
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
