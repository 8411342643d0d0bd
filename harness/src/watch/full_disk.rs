//! A disk that is full for a while. Writes to the runner's state get `ENOSPC` from the listener, so
//! it needs no file system of its own, and the cell itself never runs out of room.

use std::collections::HashSet;
use std::io::{self, ErrorKind, Seek};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use nix::errno::Errno;
use rustix::fs::{OFlags, fcntl_getfl};

use super::DurableState;
use crate::cell::Reaper;
use crate::coordinator::Story;
use crate::evidence::Recorder;
use crate::evidence::facts::{Call, Cause, DiskFilled, DiskFreed, Halt, WriteDenied};
use crate::syscall::changes::Change;
use crate::syscall::filter::Rule;
use crate::syscall::short_write::{descriptor_of, write_half};
use crate::syscall::{Answer, Caller, Inspector};

#[derive(Clone)]
pub struct FullDisk(Arc<Mutex<Room>>);

/// What room a full disk still has.
#[derive(Clone, Copy, PartialEq)]
pub enum Slack {
    /// Each file's last block takes a part of one more write.
    LastBlock,
    None,
}

struct Room {
    state: DurableState,
    recorder: Recorder,
    /// Set while the disk is full.
    slack: Option<Slack>,
    /// The files that have been written to since the disk filled.
    exhausted: HashSet<String>,
    /// Why the kernel did not show a call's file.
    hidden: Option<String>,
}

impl FullDisk {
    /// The disk has room until it is filled. It is that of all whom the returned reaper starts.
    pub fn under(
        state: DurableState,
        reaper: &Reaper,
        recorder: Recorder,
    ) -> Story<(Self, Reaper)> {
        let (slack, exhausted, hidden) = Default::default();
        let disk = Self(Arc::new(Mutex::new(Room { state, recorder, slack, exhausted, hidden })));
        let reaper = reaper.under(disk.clone()).map_err(|error| {
            let needs = "seccomp user notification, of Linux 5.19 on x86-64 or AArch64";
            Halt::new(Cause::Host, format!("no disk can be filled ({error}); it takes {needs}"))
        })?;
        Ok((disk, reaper))
    }

    fn room(&self) -> MutexGuard<'_, Room> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn fill(&self, slack: Slack) {
        let mut room = self.room();
        room.recorder.record(&DiskFilled {});
        room.slack = Some(slack);
        room.exhausted.clear();
    }

    pub fn free(&self) -> Story {
        let mut room = self.room();
        room.slack = None;
        room.recorder.record(&DiskFreed {});
        room.hidden.take().map_or(Ok(()), |why| {
            let blind = format!("the host does not show which files the runner writes: {why}");
            Err(Halt::new(Cause::Host, blind))
        })
    }
}

impl Inspector for FullDisk {
    fn rules(&self) -> Vec<Rule> {
        Change::rules()
    }

    fn decide(&self, caller: &Caller) -> Answer {
        let mut room = self.room();
        if room.slack.is_none() {
            return Answer::Continue;
        }
        room.answer(caller).unwrap_or_else(|error| {
            room.hidden = Some(error.to_string());
            Answer::Continue
        })
    }
}

impl Room {
    fn answer(&mut self, caller: &Caller) -> io::Result<Answer> {
        let takes_room =
            |change: &Change| change.call == Call::Write || caller.call == libc::SYS_fallocate;
        let written_to = Change::of(caller)?.filter(takes_room);
        let Some(file) = written_to.and_then(|change| self.state.name(&change.path)) else {
            return Ok(Answer::Continue);
        };
        if !self.exhausted.insert(file.clone()) {
            return Ok(Answer::Fail(Errno::ENOSPC));
        }
        let has_slack = self.slack == Some(Slack::LastBlock);
        let written = match if has_slack { fill_last_block(caller) } else { Ok(0) } {
            Err(error) if error.kind() == ErrorKind::PermissionDenied => return Err(error),
            // A caller that has died, or gave a bad address, writes nothing.
            other => other.unwrap_or(0),
        };
        self.recorder.record(&WriteDenied { file, written });
        Ok(if written == 0 { Answer::Fail(Errno::ENOSPC) } else { Answer::Wrote(written) })
    }
}

/// Carries out the first part of a write that adds to a file, as the kernel does when no further
/// block is to be had. Gives its length.
fn fill_last_block(caller: &Caller) -> io::Result<u16> {
    if caller.call != libc::SYS_write {
        return Ok(0);
    }
    let mut file = descriptor_of(caller)?;
    let length = file.metadata()?.len();
    let adds = fcntl_getfl(&file)?.contains(OFlags::APPEND) || file.stream_position()? == length;
    if length == 0 || !adds {
        return Ok(0);
    }
    write_half(caller, file)
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::process::Command;
    use std::time::Duration;

    use super::*;
    use crate::cell::Layout;
    use crate::testing::{coordinator, is_alone};

    #[test]
    fn a_write_to_the_state_is_cut_short_and_then_denied_until_there_is_room() {
        if !is_alone() {
            return;
        }
        let (folder, (coordinator, tape)) = (tempfile::tempdir().unwrap(), coordinator());
        let root = folder.path().canonicalize().unwrap();
        let layout = Layout::new(root.clone(), root.join("tmp"));
        let state = DurableState::all_in(vec![root.join("state")], &layout);
        let (disk, reaper) =
            FullDisk::under(state, &Reaper::start(), coordinator.recorder.clone()).unwrap();
        let run = |script: &str| {
            let mut command = Command::new("sh");
            command.args(["-c", script]).current_dir(&root);
            let (_, shell) = reaper.spawn(command, drop).unwrap();
            assert!(coordinator.sees_exit(&shell, Duration::from_secs(60)));
        };
        let read = |name: &str| fs::read_to_string(root.join(name)).unwrap();

        run("mkdir state; echo one >state/log; echo old >state/document");
        disk.fill(Slack::LastBlock);
        run("env printf abcdef >>state/log 2>said; echo new >state/document; echo 2 >>state/log");
        disk.free().unwrap();
        run("echo two >>state/log");
        disk.fill(Slack::None);
        run("echo three >>state/log");
        assert_eq!([read("state/log"), read("state/document")], ["one\nabctwo\n", ""]);
        assert!(read("said").contains("No space left"), "{}", read("said"));
        let written = tape.all::<WriteDenied>().into_iter().map(|denied| denied.written);
        assert_eq!(written.collect::<Vec<_>>(), [3, 0, 0]);
    }
}
