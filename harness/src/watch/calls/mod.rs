//! Sees what lasts too short for any look: it holds the runner's calls that start a program, or
//! that take something from a file.

mod command_lines;
mod files;
mod finds;
mod removed;
mod sandboxes;
#[cfg(test)]
mod tests;

use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Once};

use nix::errno::Errno;

use crate::cell::{Layout, Reaper};
use crate::evidence::Recorder;
use crate::evidence::facts::{CallsHeld, Hindered, Interrupted, Unseen};
use crate::leak::{FileHit, Scanner};
use crate::syscall::filter::{Argument, Rule};
use crate::syscall::{Answer, Caller, Inspector};
use command_lines::CommandLines;
use files::Files;

#[derive(Clone)]
pub struct Calls {
    /// Its children are watched, where the host allows it.
    pub reaper: Reaper,
    observer: Arc<Observer>,
}

struct Observer {
    command_lines: Arc<CommandLines>,
    files: Files,
    recorder: Recorder,
    told_unseen: Once,
    told_interrupted: Once,
    told_listener: Once,
}

impl Calls {
    /// `key_file` is the one file that may hold the API key.
    pub fn start(
        reaper: &Reaper,
        scanner: Scanner,
        layout: &Layout,
        key_file: Option<PathBuf>,
        recorder: Recorder,
    ) -> Self {
        let observer = Arc::new(Observer {
            command_lines: CommandLines::follow(scanner.clone(), recorder.clone()),
            files: Files::new(scanner, layout.writable(), key_file),
            recorder,
            told_unseen: Once::new(),
            told_interrupted: Once::new(),
            told_listener: Once::new(),
        });
        let watched = reaper.under(observer.clone());
        match &watched {
            Ok(_) => observer.recorder.record(&CallsHeld {}),
            Err(error) if error.kind() == io::ErrorKind::ResourceBusy => observer.missed(
                "runcert itself runs under a seccomp listener, and the kernel allows no second".into(),
            ),
            Err(error) => observer.missed(format!(
                "the host gives no seccomp listener ({error}), which takes Linux 5.19 on x86-64 or AArch64"
            )),
        }
        Self { reaper: watched.unwrap_or_else(|_| reaper.clone()), observer }
    }

    /// Reads the command lines of all that live now, also of those that started no program.
    pub(super) fn read_command_lines(&self) -> io::Result<()> {
        self.observer.command_lines.read_all()
    }

    /// Records what files were seen to hold since the last time, less what `is_seeded` accepts.
    /// The last time, nothing is left for later.
    pub(super) fn record_files(
        &self,
        is_last: bool,
        is_seeded: impl Fn(&FileHit) -> bool,
    ) -> io::Result<()> {
        if is_last {
            self.reaper.catch_up()?;
        }
        let found = self.observer.files.take_stock(is_last, is_seeded)?;
        if is_last || !found.leaks.is_empty() || !found.unread.is_empty() {
            self.observer.recorder.record(&found);
        }
        Ok(())
    }
}

impl Observer {
    fn missed(&self, reason: String) {
        self.told_unseen.call_once(|| self.recorder.record(&Unseen { reason }));
    }

    fn examine(&self, caller: &Caller) -> io::Result<Answer> {
        if caller.call == libc::SYS_seccomp {
            self.told_listener.call_once(|| self.recorder.record(&Hindered::OwnListener));
        }
        if let Some(program) = self.command_lines.before(caller)? {
            let program = program.display();
            self.missed(format!("{program} is a 32-bit program, whose system calls are not held"));
        }
        self.files.before(caller)
    }
}

impl Inspector for Arc<Observer> {
    fn rules(&self) -> Vec<Rule> {
        let new_listener = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER as i32;
        let own = vec![
            // Its calls pass no filter. A program has to do without, since many hosts deny it.
            Rule::fail(libc::SYS_io_uring_setup, Errno::ENOSYS),
            // The descriptors of such a process could no longer be read.
            Rule::skip(libc::SYS_prctl)
                .when(Argument::Is(0, libc::PR_SET_DUMPABLE))
                .when(Argument::Is(1, 0)),
            Rule::hold(libc::SYS_seccomp)
                .when(Argument::HasAnyOf(1, new_listener))
                // Without a filter, the caller only asks whether the kernel knows the flag.
                .when(Argument::IsNot(2, 0)),
        ];
        [own, CommandLines::rules(), self.files.rules()].concat()
    }

    fn decide(&self, caller: &Caller) -> Answer {
        self.examine(caller).unwrap_or_else(|error| {
            let own_failures =
                [libc::EMFILE, libc::ENFILE, libc::ENOMEM, libc::ENOSYS, libc::EAGAIN];
            if error.raw_os_error().is_some_and(|number| own_failures.contains(&number)) {
                self.missed(format!("a system call of the runner could not be examined: {error}"));
            } else if caller.is_hidden() {
                let process = std::fs::read_to_string(caller.in_proc("comm")).unwrap_or_default();
                let process = process.trim_end();
                self.missed(format!("the host hides the memory or the descriptors of `{process}`"));
            }
            // Otherwise it has a bad descriptor, address or path, and the call fails too.
            Answer::Continue
        })
    }

    fn interrupted(&self) {
        self.told_interrupted.call_once(|| self.recorder.record(&Interrupted {}));
    }
}
