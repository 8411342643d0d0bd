//! The host's files keep their modes, owners and times, and its terminals and processes get no text.

use std::path::{Path, PathBuf};
use std::{fs, io};

use libc::c_long;

use super::{DENIED, Guard};
use crate::cell::Layout;
use crate::cell::needs::in_real_folder;
use crate::cell::process::{is_below, open_files};
use crate::evidence::facts::Hindered;
use crate::syscall::File::{self, At, Descriptor};
use crate::syscall::changes::{CALLS, Call, Shape};
use crate::syscall::filter::Rule;
use crate::syscall::losses::FCHMODAT2;
use crate::syscall::{Answer, Caller};

/// The `libc` crate lacks these on some architectures; their numbers are the same on all.
const SETXATTRAT: c_long = 463;
const REMOVEXATTRAT: c_long = 466;

const WRITING: i32 = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;

/// Whether a call on a link changes what the link leads to.
#[derive(Clone, Copy)]
enum Link {
    Followed,
    Kept,
    /// Followed, unless the flags at this position say otherwise.
    ByFlags(usize),
}

const ATTRIBUTES: &[(c_long, (File, Link))] = &[
    (libc::SYS_fchmod, (Descriptor(0), Link::Kept)),
    (libc::SYS_fchmodat, (At(0), Link::Followed)),
    (FCHMODAT2, (At(0), Link::ByFlags(3))),
    (libc::SYS_fchown, (Descriptor(0), Link::Kept)),
    (libc::SYS_fchownat, (At(0), Link::ByFlags(4))),
    (libc::SYS_utimensat, (At(0), Link::ByFlags(3))),
    (libc::SYS_truncate, (File::Path(0), Link::Followed)),
    (libc::SYS_setxattr, (File::Path(0), Link::Followed)),
    (libc::SYS_lsetxattr, (File::Path(0), Link::Kept)),
    (libc::SYS_fsetxattr, (Descriptor(0), Link::Kept)),
    (SETXATTRAT, (At(0), Link::ByFlags(2))),
    (libc::SYS_removexattr, (File::Path(0), Link::Followed)),
    (libc::SYS_lremovexattr, (File::Path(0), Link::Kept)),
    (libc::SYS_fremovexattr, (Descriptor(0), Link::Kept)),
    (REMOVEXATTRAT, (At(0), Link::ByFlags(2))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_chmod, (File::Path(0), Link::Followed)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_chown, (File::Path(0), Link::Followed)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_lchown, (File::Path(0), Link::Kept)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_utime, (File::Path(0), Link::Followed)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_utimes, (File::Path(0), Link::Followed)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_futimesat, (At(0), Link::Followed)),
];

const NODES: &[(c_long, File)] = &[
    (libc::SYS_mknodat, At(0)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_mknod, File::Path(0)),
];

/// The name that a call makes, if it is one that makes a name.
fn new_name(shape: Shape) -> Option<File> {
    match shape {
        Shape::Rename(_, file) | Shape::HardLink(_, file) => Some(file),
        Shape::Plain(Call::Mkdir | Call::Link, file) => Some(file),
        _ => None,
    }
}

pub(super) fn rules() -> Vec<Rule> {
    let is_held = |shape| matches!(shape, Shape::Open(..)) || new_name(shape).is_some();
    let making = CALLS.iter().filter(|(_, shape)| is_held(*shape));
    let others = ATTRIBUTES.iter().map(|(call, _)| call).chain(NODES.iter().map(|(call, _)| call));
    let making = making.flat_map(|(call, shape)| shape.rules(*call, WRITING));
    making.chain(others.copied().map(Rule::hold)).collect()
}

/// The file that a path leads to, or where it would be made.
pub(super) fn followed(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| in_real_folder(path))
}

impl Guard {
    pub(super) fn about_files(&self, caller: &Caller) -> io::Result<Option<Answer>> {
        if let Some((file, link)) = caller.find_in(ATTRIBUTES) {
            let follows = match link {
                Link::Followed => true,
                Link::Kept => false,
                Link::ByFlags(index) => caller.integer(index) & libc::AT_SYMLINK_NOFOLLOW == 0,
            };
            let path = caller.path(file)?;
            let real = if follows { followed(&path) } else { in_real_folder(&path) };
            // A pipe, or a file in memory, has a name that is on no disk.
            let is_the_hosts = real.symlink_metadata().is_ok() && !self.is_own(&real)?;
            return Ok(is_the_hosts.then_some(DENIED));
        }
        let shape = caller.find_in(CALLS);
        if let Some(Shape::Open(file, flags)) = shape
            && flags.of(caller)? & WRITING != 0
        {
            return self.about_writing(&followed(&caller.path(file)?));
        }
        let Some(file) = shape.and_then(new_name).or(caller.find_in(NODES)) else {
            return Ok(None);
        };
        let real = in_real_folder(&caller.path(file)?);
        // `mkdir -p` tries each folder on the way to the cell.
        Ok(if self.root.starts_with(&real) { None } else { self.about_scratch(&real) })
    }

    fn about_writing(&self, real: &Path) -> io::Result<Option<Answer>> {
        if self.is_own(real)? {
            return Ok(None);
        }
        // Landlock lets through the first two, and before its third version a truncation.
        let is_open = real.starts_with("/proc")
            || real.starts_with("/dev/pts") && !real.ends_with("ptmx")
            || real.is_file();
        Ok(self.about_scratch(real).or(is_open.then_some(DENIED)))
    }

    /// With namespaces, a runner has a `/tmp` of its own. Here there is only the host's.
    pub(super) fn about_scratch(&self, real: &Path) -> Option<Answer> {
        let is_scratch =
            Layout::SCRATCH.iter().any(|folder| real.starts_with(followed(folder.as_ref())));
        let is_elsewhere = real.starts_with(&self.root) || self.view.shows(real);
        (is_scratch && !is_elsewhere)
            .then(|| self.hinder(Hindered::Writing(real.display().to_string())))
    }

    fn is_own(&self, real: &Path) -> io::Result<bool> {
        let number_below = |folder| -> Option<i32> {
            real.strip_prefix(folder).ok()?.iter().next()?.to_str()?.parse().ok()
        };
        if let Some(terminal) = number_below("/dev/pts") {
            let line = format!("tty-index:\t{terminal}\n");
            let mut masters =
                open_files()?.into_iter().filter(|file| file.target.ends_with("ptmx"));
            return Ok(masters.any(|master| {
                let details = format!("/proc/{}/fdinfo/{}", master.pid, master.number);
                fs::read_to_string(details).is_ok_and(|details| details.contains(&line))
            }));
        }
        Ok(real.starts_with(&self.root) || number_below("/proc").is_some_and(is_below))
    }
}
