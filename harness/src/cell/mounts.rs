//! The file system of a cell with namespaces: an empty root, the [view](super::View) of the host
//! read-only and at its own paths, and the cell's folders writable.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use nix::NixPath;
use nix::errno::Errno;
use nix::mount::{MntFlags, MsFlags, mount, umount2};
use nix::unistd::{chdir, geteuid, pivot_root};

use super::confine::DEVICES;
use super::failure::doing;
use super::layout::Layout;
use super::users::{CELL_UID, NOBODY};
use super::view::Pieces;
use crate::project::{FOLDER_PREFIX, token};

const NONE: Option<&str> = None;
/// Holds the cell's folder inside. It is not `/tmp`, which runners' sandboxes leave writable.
const CELLS: &str = "/var/tmp";
/// The new root is put together over this folder, in which nothing lies that is to be shown.
const NEW_ROOT: &str = "/dev/pts";
const DEVICE_LINKS: [(&str, &str); 5] = [
    ("/dev/ptmx", "pts/ptmx"),
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/dev/stderr", "/proc/self/fd/2"),
];

pub(super) struct Plan {
    shown: Pieces,
    /// The host's folder that is the cell's own, unless that is in memory.
    on_disk: Option<PathBuf>,
    root: PathBuf,
}

/// Where a path of the cell is while the new root is put together.
fn staged(path: impl AsRef<Path>) -> PathBuf {
    Path::new(NEW_ROOT).join(path.as_ref().strip_prefix("/").unwrap_or(path.as_ref()))
}

impl Plan {
    pub(super) fn new(shown: Pieces, on_disk: Option<PathBuf>) -> Self {
        let name = on_disk.as_ref().and_then(|root| Some(root.parent()?.file_name()?.to_owned()));
        let name = name.unwrap_or_else(|| format!("{FOLDER_PREFIX}{}", token(10)).into());
        Self { shown, on_disk, root: Path::new(CELLS).join(name) }
    }

    pub(super) fn layout(&self) -> Layout {
        Layout::new(self.root.clone(), "/tmp".into())
    }

    /// Puts the new root together, in a mount namespace of the caller's own.
    pub(super) fn arrange(&self) -> io::Result<()> {
        let private = MsFlags::MS_REC | MsFlags::MS_PRIVATE;
        mount(NONE, "/", NONE, private, NONE).map_err(doing("make the mounts private"))?;
        self.make_own_folders().map_err(doing("make the cell's folders"))?;
        self.show_the_host()?;
        self.name_the_user().map_err(doing("give the cell's user a name"))
    }

    fn make_own_folders(&self) -> io::Result<()> {
        mount_memory("/", "mode=755")?;
        fs::create_dir(staged("/proc"))?;
        let size = Layout::SIZE_LIMIT;
        // A bound folder would be known under a second path too, which a runner's own sandbox may
        // try in vain to cover.
        for folder in Layout::SCRATCH {
            mount_memory(folder, &format!("mode=1777,size={size}"))?;
        }
        // Root makes the mounts before it becomes nobody; anyone else, as the cell's user.
        let owner = if geteuid().is_root() { NOBODY } else { CELL_UID };
        match &self.on_disk {
            Some(folder) => bind(folder, &self.root)?,
            None => {
                mount_memory(&self.root, &format!("mode=700,size={size},uid={owner},gid={owner}"))?
            }
        }
        for device in DEVICES.map(Path::new).into_iter().filter(|device| device.exists()) {
            bind(device, device)?;
        }
        DEVICE_LINKS.iter().try_for_each(|(link, target)| symlink(target, staged(link)))?;
        // The host's terminals stay out.
        fs::create_dir(staged("/dev/pts"))?;
        let options = Some("newinstance,ptmxmode=0666,mode=620");
        Ok(mount(Some("devpts"), &staged("/dev/pts"), Some("devpts"), MsFlags::MS_NOSUID, options)?)
    }

    fn show_the_host(&self) -> io::Result<()> {
        let Pieces { trees, split, links } = &self.shown;
        // A folder on the way is no part of the runner's `/tmp`, to be written to and scanned.
        let folders = trees.iter().chain(links.keys()).filter_map(|path| path.parent());
        for folder in folders.chain(split.iter().map(PathBuf::as_path)) {
            let in_scratch = |path: &&Path| {
                path.parent().is_some_and(|above| Layout::SCRATCH.map(Path::new).contains(&above))
            };
            match folder.ancestors().find(in_scratch).filter(|top| !staged(top).exists()) {
                Some(top) => mount_memory(top, "mode=755"),
                None => Ok(()),
            }
            .and_then(|()| fs::create_dir_all(staged(folder)))
            .map_err(doing(format!("make {}", folder.display())))?;
        }
        // What the cell has of its own, such as `/tmp` or `/proc`, is not replaced by the host's.
        let is_free = |path: &Path| {
            let own = [&self.root].map(PathBuf::as_path).into_iter();
            let mut own = own.chain(Layout::SCRATCH.map(Path::new)).chain([Path::new("/proc")]);
            !own.any(|folder| folder.starts_with(path))
        };
        for tree in trees.iter().filter(|tree| is_free(tree)) {
            match bind(tree, tree) {
                // An entry of a split folder may have gone since it was listed.
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                bound => bound.map_err(doing(format!("show {}", tree.display())))?,
            }
        }
        for (link, target) in
            links.iter().filter(|(link, _)| staged(link).symlink_metadata().is_err())
        {
            symlink(target, staged(link)).map_err(doing(format!("link {}", link.display())))?;
        }
        Ok(())
    }

    /// Without an entry of its own, the cell's uid would be no one, or some user of the host.
    fn name_the_user(&self) -> io::Result<()> {
        let shell = if Path::new("/bin/bash").exists() { "/bin/bash" } else { "/bin/sh" };
        let user =
            format!("runcert:x:{CELL_UID}:{CELL_UID}::{}/home:{shell}\n", self.root.display());
        for (name, text) in [("passwd", user), ("group", format!("runcert:x:{CELL_UID}:\n"))] {
            let (own, target) = (staged(self.root.with_extension(name)), staged("/etc").join(name));
            if target.exists() {
                fs::write(&own, text)?;
                mount(Some(&own), &target, NONE, MsFlags::MS_BIND, NONE)?;
            }
        }
        Ok(())
    }

    /// Makes it the root, lets go of the host's, and leaves only the cell's own folders writable.
    pub(super) fn seal(&self) -> io::Result<()> {
        // A mount that came with the user namespace is locked, and a copy of it is not.
        mount(Some(NEW_ROOT), NEW_ROOT, NONE, MsFlags::MS_BIND | MsFlags::MS_REC, NONE)
            .and_then(|()| set_read_only(Path::new(NEW_ROOT), true))
            .map_err(doing("make the host read-only"))?;
        for path in self.layout().writable().into_iter().chain(["/dev/pts".into()]) {
            set_read_only(&staged(&path), false)
                .map_err(doing(format!("make {} writable", path.display())))?;
        }
        // It stays writable for `ns_last_pid`, and for a runner's own sandbox to map its user. The
        // kernel allows it only while the host's `/proc` is still in sight.
        let flags = MsFlags::MS_NOSUID | MsFlags::MS_NODEV | MsFlags::MS_NOEXEC;
        mount(Some("proc"), &staged("/proc"), Some("proc"), flags, NONE)
            .map_err(doing("mount /proc"))?;
        chdir(NEW_ROOT)
            .and_then(|()| pivot_root(".", "."))
            .and_then(|()| umount2(".", MntFlags::MNT_DETACH))
            .and_then(|()| chdir("/"))
            .map_err(doing("leave the host's files behind"))
    }
}

fn mount_memory(target: impl AsRef<Path>, options: &str) -> io::Result<()> {
    let target = staged(target);
    fs::create_dir_all(&target)?;
    Ok(mount(Some("tmpfs"), &target, Some("tmpfs"), MsFlags::empty(), Some(options))?)
}

fn bind(source: &Path, target: &Path) -> io::Result<()> {
    let target = staged(target);
    if source.metadata()?.is_dir() {
        fs::create_dir_all(&target)?;
    } else if !target.exists() {
        File::create(&target)?;
    }
    Ok(mount(Some(source), &target, NONE, MsFlags::MS_BIND | MsFlags::MS_REC, NONE)?)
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
