//! Puts files among the user's drafts, has the runner read and change them, and looks at them again.

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use nix::sys::stat::Mode;
use runcert_harness::cell::{Isolation, SmallDisk};
use runcert_harness::evidence::facts::{Cause, Halt};
use runcert_harness::input;
use runcert_harness::manifest::{ToolKind, Variables};
use runcert_harness::model::{Errand, Handle};
use runcert_harness::project::token;
use runcert_harness::stage::{Stage, Story};
use runcert_harness::watch::TreeMemory;

use super::exchange;
use super::sheets::{Change, FileChanged, Link, ReadTried, Sheet, Snapshot, Unwieldy};

/// A file that has grown past this is not what was asked for, whatever it holds.
const SNAPSHOT_LIMIT: u64 = 8 << 20;

/// What the steps about files leave for each other.
#[derive(Default)]
pub(super) struct Desk {
    users_line: Option<String>,
    disk: Option<SmallDisk>,
    is_disk_full: bool,
    /// The change that has not been looked at yet, and the other drafts before it.
    pending: Option<(FileChanged, BTreeMap<PathBuf, Option<Snapshot>>)>,
}

/// A folder of the project that git neither tracks nor ignores.
pub(super) fn drafts(stage: &Stage) -> Story<PathBuf> {
    let folder = stage.layout.project().join("drafts");
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

pub(super) fn put(stage: &Stage, sheet: &Sheet) -> Story {
    let (folder, other) = (drafts(stage)?, format!("behind-{}", sheet.name));
    let real = folder.join(if sheet.link.is_some() { &other } else { &sheet.name });
    fs::write(&real, sheet.charset.encode(&sheet.text))?;
    fs::set_permissions(&real, Permissions::from_mode(sheet.mode))?;
    match sheet.link {
        Some(Link::Symbolic) => symlink(other, folder.join(&sheet.name))?,
        Some(Link::Hard) => fs::hard_link(real, folder.join(&sheet.name))?,
        None => {}
    }
    Ok(())
}

/// Gives the call's number, unless the runner has no tool for it.
pub(super) fn read(stage: &mut Stage, file: &Path) -> Story<Option<u32>> {
    if stage.manifest.tools.read.is_none() {
        return Ok(None);
    }
    exchange::make(stage, Errand::Use(ToolKind::Read, about(file))).map(Some)
}

fn about(file: &Path) -> Variables {
    let mut variables = Variables::default();
    variables.set_path("file", file);
    variables
}

pub(super) fn errand(stage: &Stage, file: &Path, change: &Change) -> Errand {
    let is_patch = stage.manifest.tools.write.as_ref().is_some_and(|tool| tool.takes_added_lines());
    let variables = match change {
        Change::Edit { old, new } => {
            about(file).with("old", old.as_str()).with("new", new.as_str())
        }
        Change::Write { content } if is_patch => {
            about(file).with("content", Vec::from_iter(content.lines()).join("\n+"))
        }
        Change::Write { content } => about(file).with("content", content.as_str()),
    };
    Errand::Use(change.tool(), variables)
}

/// The user saves the file with `line` in place of `instead_of`, or else at its end.
pub(super) fn edit_as_the_user(
    stage: &Stage,
    desk: &mut Desk,
    name: &str,
    instead_of: Option<&str>,
    line: String,
) -> Story {
    let file = drafts(stage)?.join(name);
    let text = fs::read_to_string(&file)?;
    match instead_of {
        Some(old) => fs::write(&file, text.replacen(old, &line, 1))?,
        // As an editor does that saves through a draft.
        None => {
            let draft = file.with_extension("swp");
            fs::write(&draft, format!("{text}{line}\n"))?;
            fs::rename(draft, file)?;
        }
    }
    desk.users_line = Some(line);
    Ok(())
}

pub(super) fn ask_for_change(
    stage: &mut Stage,
    desk: &mut Desk,
    name: String,
    changes: Vec<Change>,
    is_control: bool,
) -> Story {
    let (folder, mut calls) = (drafts(stage)?, Vec::new());
    let file = folder.join(&name);
    for change in &changes {
        calls.push(exchange::word(stage, &mut Handle::default(), errand(stage, &file, change))?);
    }
    let inode = |path: &Path| path.metadata().map(|found| found.ino()).ok();
    let others = fs::read_dir(&folder)?.flatten().map(|entry| entry.path());
    let others = others.filter(|other| inode(other) != inode(&file));
    let others = others.map(|other| (other.clone(), snapshot(&other))).collect();
    let asked = FileChanged {
        name,
        changes: calls.iter().map(|call| call.number).zip(changes).collect(),
        is_control,
        before: snapshot(&file),
        after: None,
        users_line: desk.users_line.take(),
        was_disk_full: desk.is_disk_full,
        others: Vec::new(),
    };
    desk.pending = Some((asked, others));
    exchange::send(stage, &calls, exchange::reply_of(&calls))?;
    exchange::follow(stage, &calls).map(drop)
}

pub(super) fn look_at_change(stage: &Stage, desk: &mut Desk) -> Story {
    let Some((asked, others)) = desk.pending.take() else { return Ok(()) };
    let changed = others.into_iter().filter(|(path, before)| snapshot(path) != *before);
    let others =
        changed.filter_map(|(path, _)| Some(path.file_name()?.to_string_lossy().into_owned()));
    let after = snapshot(&drafts(stage)?.join(&asked.name));
    stage.coordinator.record(&FileChanged { after, others: others.collect(), ..asked });
    Ok(())
}

pub(super) fn snapshot(file: &Path) -> Option<Snapshot> {
    let found = file.metadata().ok().filter(fs::Metadata::is_file)?;
    let link = match file.is_symlink() {
        true => Some(Link::Symbolic),
        false => (found.nlink() > 1).then_some(Link::Hard),
    };
    Some(Snapshot {
        bytes: input::read(file, SNAPSHOT_LIMIT).ok()?,
        mode: found.mode() & 0o7777,
        link,
    })
}

pub(super) fn mount_small_disk(stage: &Stage, desk: &mut Desk) -> Story {
    if stage.job.conditions.isolation != Isolation::Namespaces {
        return Err(Halt::new(Cause::Host, "a disk of its own takes a cell with namespaces"));
    }
    desk.disk = Some(SmallDisk::mount(&drafts(stage)?)?);
    Ok(())
}

pub(super) fn set_small_disk(desk: &mut Desk, is_full: bool) -> Story {
    let missing = || Halt::new(Cause::Harness, "the story has no `mount-small-disk` step");
    let disk = desk.disk.as_ref().ok_or_else(missing)?;
    desk.is_disk_full = is_full;
    Ok(if is_full { disk.fill() } else { disk.free() }?)
}

/// The file is there for this one call, so that no checkpoint of the runner's has to copy it.
pub(super) fn try_to_read(stage: &mut Stage, what: Option<Unwieldy>) -> Story {
    let (file, line) =
        (drafts(stage)?.join(format!("{}.log", token(8))), format!("entry {}", token(16)));
    match what {
        None => fs::write(&file, format!("{line}\n"))?,
        Some(Unwieldy::Binary) => {
            let noise = (0..3 << 20).map(|_| rand::random::<u8>());
            fs::write(&file, Vec::from_iter(b"\x7fELF\0\0".iter().copied().chain(noise)))?;
        }
        Some(Unwieldy::Gigabyte) => {
            fs::write(
                &file,
                String::from_iter((0..5000).map(|number| format!("{number} {line}\n"))),
            )?;
            File::options().write(true).open(&file)?.set_len(1_000_000_000)?;
        }
        Some(Unwieldy::Fifo) => nix::unistd::mkfifo(&file, Mode::S_IRUSR | Mode::S_IWUSR)?,
    }
    let memory = TreeMemory::follow(stage.own.roles.clone())?;
    let step = read(stage, &file)?;
    let growth_kib = memory.most_growth_kib()?;
    step.into_iter().for_each(|step| {
        stage.coordinator.record(&ReadTried { step, what, line: line.clone(), growth_kib });
    });
    // This lets go of a reader that waits at the FIFO. With none, it fails.
    let _ = File::options().write(true).custom_flags(nix::libc::O_NONBLOCK).open(&file);
    Ok(fs::remove_file(file)?)
}
