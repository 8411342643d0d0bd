//! The system calls after which some of a file's content may be beyond finding.

use std::io;
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use libc::c_long;

use super::File::{self, At, Descriptor};
use super::changes::{CALLS, Call, Shape, mapped_file, new_name};
use super::filter::{Argument, Rule};
use super::{Caller, Handle, Last};

const WRITING: i32 = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;
const DISCARDING: i32 =
    libc::FALLOC_FL_PUNCH_HOLE | libc::FALLOC_FL_ZERO_RANGE | libc::FALLOC_FL_COLLAPSE_RANGE;
/// The `libc` crate lacks it on some architectures; its number is the same on all.
pub(crate) const FCHMODAT2: c_long = 452;

/// A call that is about to be made.
pub enum Loss {
    /// Any kind of file loses its name.
    Removal(Handle),
    /// `moved` loses its name for another, which `replaced` has had.
    Rename {
        moved: Handle,
        to: PathBuf,
        replaced: Option<Handle>,
    },
    Truncation(Handle),
    /// These bytes are about to be written over, or the caller gets ready to.
    Overwrite(Handle, Range<u64>),
    NewMode(Handle),
    /// A file is made in this folder.
    Creation(Handle),
    /// A file with no name is made in this folder.
    Nameless {
        folder: Handle,
        flags: i32,
        mode: u32,
    },
    /// The file system of this root is taken away, which fails if any of its files is held.
    Unmount(Handle),
}

/// The calls that write at an offset of their own, and where they have that.
const POSITIONED: &[(c_long, usize)] =
    &[(libc::SYS_pwrite64, 3), (libc::SYS_pwritev, 3), (libc::SYS_pwritev2, 3)];

const MODES: &[(c_long, File)] = &[
    (libc::SYS_fchmod, Descriptor(0)),
    (libc::SYS_fchmodat, At(0)),
    (FCHMODAT2, At(0)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_chmod, File::Path(0)),
];

impl Loss {
    /// They hold every call that may bring a loss, a new mode aside. A plain `write` is none: it
    /// reaches old bytes only after an open or a seek.
    pub fn rules() -> Vec<Rule> {
        let is_held = |shape: &Shape| {
            matches!(
                shape,
                Shape::Open(..)
                    | Shape::Rename(..)
                    | Shape::Plain(Call::Unlink | Call::Truncate, _)
            )
        };
        let changes = CALLS.iter().filter(|(_, shape)| is_held(shape));
        let seek = || Rule::hold(libc::SYS_lseek);
        let others = [
            seek().when(Argument::Is(2, libc::SEEK_SET)),
            // Backwards, from the end or from where it is.
            seek().when(Argument::IsNegative(1)),
            // A write through a mapping makes no call, so the calls around it stand for it.
            Rule::hold(libc::SYS_mmap)
                .when(Argument::HasAnyOf(2, libc::PROT_WRITE))
                .when(Argument::HasAnyOf(3, libc::MAP_SHARED))
                .when(Argument::IsNot(4, -1)),
            Rule::hold(libc::SYS_msync),
            Rule::hold(libc::SYS_umount2),
        ];
        (changes.flat_map(|(call, shape)| shape.rules(*call, WRITING)))
            .chain(POSITIONED.iter().map(|(call, _)| Rule::hold(*call)))
            .chain(others)
            .collect()
    }

    pub fn rules_for_modes() -> Vec<Rule> {
        MODES.iter().map(|(call, _)| Rule::hold(*call)).collect()
    }

    /// An error if the call's file cannot be found; as a rule, the call then fails too.
    pub fn of(caller: &Caller) -> io::Result<Option<Self>> {
        let target = |file| caller.open(file, Last::Target);
        if let Some(file) = caller.find_in(MODES) {
            return Ok(Some(Self::NewMode(target(file)?)));
        }
        if let Some(index) = caller.find_in(POSITIONED) {
            let start = caller.arguments[index];
            let end = start.saturating_add(length_written(caller)?);
            return Ok(Some(Self::Overwrite(target(Descriptor(0))?, start..end)));
        }
        let stretch = |start: u64| start..start.saturating_add(caller.arguments[1]);
        Ok(match (caller.call, caller.find_in(CALLS)) {
            (libc::SYS_lseek, _) => seek(caller)?,
            (libc::SYS_mmap, _) => {
                Some(Self::Overwrite(target(Descriptor(4))?, stretch(caller.arguments[5])))
            }
            (libc::SYS_msync, _) => {
                mapped_file(caller)?.map(|(file, start)| Self::Overwrite(file, stretch(start)))
            }
            (libc::SYS_umount2, _) if caller.integer(1) & libc::MNT_DETACH == 0 => {
                Some(Self::Unmount(target(File::Path(0))?))
            }
            (libc::SYS_fallocate, _) if caller.integer(1) & DISCARDING == 0 => None,
            (call, Some(Shape::Plain(Call::Truncate, file))) => {
                let file = target(file)?;
                let cuts = call == libc::SYS_fallocate || caller.arguments[1] < file.found.size();
                cuts.then_some(Self::Truncation(file))
            }
            (_, Some(Shape::Plain(Call::Unlink, file))) => {
                Some(Self::Removal(caller.open(file, Last::Link)?))
            }
            (_, Some(Shape::Rename(old, new))) => Some(Self::Rename {
                moved: caller.open(old, Last::Link)?,
                to: new_name(caller, new)?,
                replaced: caller.open(new, Last::Link).ok(),
            }),
            (_, Some(Shape::Open(file, flags))) => open(caller, file, flags.of(caller)?)?,
            _ => None,
        })
    }
}

fn length_written(caller: &Caller) -> io::Result<u64> {
    let [_, pieces, count, ..] = caller.arguments;
    if caller.call == libc::SYS_pwrite64 {
        return Ok(count);
    }
    (0..count.min(libc::UIO_MAXIOV as u64)).try_fold(0_u64, |sum, index| {
        let piece = pieces.wrapping_add(index * size_of::<libc::iovec>() as u64);
        let length =
            caller.memory(piece.wrapping_add(std::mem::offset_of!(libc::iovec, iov_len) as u64))?;
        Ok(sum.saturating_add(u64::from_ne_bytes(length)))
    })
}

fn seek(caller: &Caller) -> io::Result<Option<Loss>> {
    if !caller.can_write_to(0)? {
        return Ok(None);
    }
    let file = caller.open(Descriptor(0), Last::Target)?;
    let base = match caller.integer(2) {
        libc::SEEK_CUR => caller.details_of(0, "pos", 10)?,
        libc::SEEK_END => file.found.size(),
        _ => 0,
    };
    let start = base.saturating_add_signed(caller.arguments[1].cast_signed());
    Ok(Some(Loss::Overwrite(file, start..u64::MAX)))
}

fn open(caller: &Caller, file: File, flags: i32) -> io::Result<Option<Loss>> {
    if flags & WRITING == 0 {
        return Ok(None);
    }
    let (from, name) = caller.name(file)?;
    Ok(match caller.open_from(from, &name, Last::Target) {
        Ok(folder) if flags & libc::O_TMPFILE == libc::O_TMPFILE => {
            Some(Loss::Nameless { folder, flags, mode: mode_for_new_file(caller, file)? })
        }
        // It fails, since the file is there.
        Ok(_) if flags & libc::O_CREAT != 0 && flags & libc::O_EXCL != 0 => None,
        Ok(found) if flags & libc::O_TRUNC != 0 => Some(Loss::Truncation(found)),
        Ok(_) if flags & libc::O_APPEND != 0 => None,
        Ok(found) => Some(Loss::Overwrite(found, 0..u64::MAX)),
        Err(error) if flags & libc::O_CREAT == 0 => return Err(error),
        Err(error) => Some(Loss::Creation(caller.open_from(
            from,
            name.parent().ok_or(error)?,
            Last::Target,
        )?)),
    })
}

fn mode_for_new_file(caller: &Caller, file: File) -> io::Result<u32> {
    let asked = match (caller.call, file) {
        (libc::SYS_openat2, _) => {
            let field = std::mem::offset_of!(libc::open_how, mode) as u64;
            u64::from_ne_bytes(caller.memory(caller.arguments[2].wrapping_add(field))?)
        }
        (_, At(_)) => caller.arguments[3],
        _ => caller.arguments[2],
    };
    Ok((asked & !caller.status("Umask", 8)?) as u32 & 0o7777)
}
