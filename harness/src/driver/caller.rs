//! Whoever launches the runner: a shell, a script or a service manager, each in its own manner.

use std::cell::{OnceCell, RefCell};
use std::fs::File;
use std::io::{self, PipeWriter};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use nix::sys::signal::{SigSet, SigmaskHow, Signal};
use nix::sys::stat::{Mode, fstat, stat, umask};
use nix::unistd::{getpgrp, setsid, tcsetpgrp};

use super::idle_terminal::IdleTerminal;
use crate::cell::Process;
use crate::evidence::facts::{Company, Inlet, Manner};

#[derive(Default)]
pub struct Caller {
    manner: RefCell<Manner>,
    /// Leads the process group that a launch in the caller's group joins.
    stand_in: OnceCell<Process>,
    terminal: OnceCell<IdleTerminal>,
    pub idle_pipes: IdlePipes,
}

/// The caller's ends of the open, silent pipes that launches have for their stdin.
#[derive(Clone, Default)]
pub struct IdlePipes(Arc<Mutex<Vec<PipeWriter>>>);

impl IdlePipes {
    fn open(&self) -> MutexGuard<'_, Vec<PipeWriter>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn any_is_open(&self) -> bool {
        !self.open().is_empty()
    }

    pub fn close(&self) {
        self.open().clear();
    }

    pub fn one_is_stdin_of(&self, process: &Process) -> bool {
        let Ok(stdin) = stat(format!("/proc/{}/fd/0", process.pid()).as_str()) else {
            return false;
        };
        let open = self.open();
        let mut pipes = open.iter().flat_map(fstat);
        pipes.any(|pipe| (pipe.st_dev, pipe.st_ino) == (stdin.st_dev, stdin.st_ino))
    }
}

impl Caller {
    pub fn manner(&self) -> Manner {
        self.manner.borrow().clone()
    }

    /// It holds from the next launch on.
    pub fn change_manner(&self, change: impl FnOnce(&mut Manner)) {
        change(&mut self.manner.borrow_mut());
    }

    pub fn stand_in(&self, group_leader: Process) {
        self.stand_in.get_or_init(|| group_leader);
    }

    /// Whether some process has written this to the caller's terminal.
    pub fn has_been_shown(&self, text: &str) -> bool {
        self.terminal.get().is_some_and(|terminal| terminal.has_shown(text))
    }

    fn terminal(&self) -> io::Result<File> {
        match self.terminal.get() {
            Some(terminal) => terminal.device(),
            None => IdleTerminal::open().and_then(|new| self.terminal.get_or_init(|| new).device()),
        }
    }

    /// For a launch that carries a prompt.
    pub(super) fn stdin(&self) -> io::Result<Stdio> {
        Ok(match self.manner().stdin {
            Inlet::Null => Stdio::null(),
            Inlet::EndedPipe => io::pipe()?.0.into(),
            Inlet::IdlePipe => {
                let (reader, writer) = io::pipe()?;
                self.idle_pipes.open().push(writer);
                reader.into()
            }
            Inlet::Terminal => self.terminal()?.into(),
        })
    }

    /// Gives `command` all of the manner but its streams. One without a prompt always leads its
    /// group, by which a story may kill it, and leaves the terminal's foreground to the run.
    pub(super) fn prepare(&self, command: &mut Command, has_prompt: bool) -> io::Result<()> {
        let Manner { company, umask: mask, variables, .. } = self.manner();
        let terminal = (company == Company::Terminal).then(|| self.terminal()).transpose()?;
        let terminal = terminal.filter(|_| has_prompt);
        if company != Company::OwnSession {
            // A runner that has ended the stand-in has left no group to join.
            let host = self.stand_in.get().filter(|_| company == Company::CallersGroup);
            let host = host.filter(|leader| has_prompt && leader.is_alive());
            command.process_group(host.map_or(0, |leader| leader.pid().as_raw()));
        }
        let before_exec = move || {
            umask(Mode::from_bits_truncate(mask));
            if company == Company::OwnSession {
                setsid()?;
            }
            Ok(terminal.as_ref().map_or(Ok(()), take_the_foreground)?)
        };
        // SAFETY: it makes bare system calls only, which are allowed between fork and exec.
        unsafe { command.envs(variables).pre_exec(before_exec) };
        Ok(())
    }
}

fn take_the_foreground(terminal: &File) -> nix::Result<()> {
    // The kernel stops a process that asks for this from the background, unless it blocks the signal.
    let before = SigSet::from(Signal::SIGTTOU).thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
    tcsetpgrp(terminal, getpgrp())?;
    before.thread_set_mask()
}
