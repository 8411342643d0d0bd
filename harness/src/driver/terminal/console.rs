//! One launch at a terminal of its own: its keyboard, and what it shows.

use std::fs::File;
use std::os::fd::OwnedFd;
use std::rc::Rc;
use std::sync::{Arc, LazyLock, Weak};
use std::thread;
use std::time::Duration;

use nix::errno::Errno;
use regex::Regex;
use rustix::termios::{LocalModes, Termios, tcgetattr};

use crate::cell::{Role, Roles};
use crate::coordinator::{Coordinator, Story};
use crate::driver::emulator::Emulator;
use crate::driver::shell::Shell;
use crate::driver::source::Source;
use crate::driver::{Launched, Program, pty};
use crate::evidence::facts::{Cause, Halt, Screen, Setting};
use crate::manifest::Template;

/// Keys come at a person's pace. Programs take quicker ones for part of a paste or a sequence.
const KEY_GAP: Duration = Duration::from_millis(100);
/// How long a further key waits for the screen to show the one before, which it need not.
const ECHO_PATIENCE: Duration = Duration::from_millis(500);

pub(super) struct Console {
    pub launched: Launched,
    emulator: Emulator,
    /// The launch's stdout owns it, so that it closes with that.
    master: Weak<OwnedFd>,
    device: File,
    at_first: Termios,
    coordinator: Rc<Coordinator>,
    _shell: Shell,
}

impl Console {
    pub(super) fn open(
        program: &Program,
        roles: &Roles,
        purpose: &str,
        arguments: &[Template],
    ) -> Story<Self> {
        let (master, device) = pty::open()?;
        let (owned, at_first) = (Arc::new(master), tcgetattr(&device)?);
        let master = Arc::downgrade(&owned);
        let (emulator, terminal) = (Emulator::new(master.clone()), (Source::of(owned)?, &device));
        let (launched, shell) =
            program.launch_at_a_terminal(purpose, arguments, terminal, emulator.clone())?;
        roles.assign(shell.process.clone(), Role::Bystander);
        let coordinator = program.coordinator.clone();
        Ok(Self { launched, emulator, master, device, at_first, coordinator, _shell: shell })
    }

    pub(super) fn text(&self) -> String {
        self.emulator.text()
    }

    pub(super) fn is_usable(&self) -> bool {
        self.master.strong_count() > 0 && self.launched.process.is_alive()
    }

    pub(super) fn screen(&self) -> Screen {
        let has_ended = self.launched.exit().is_some();
        if has_ended {
            self.launched.stdout.catch_up();
        }
        let flags = |it: &Termios| (it.input_modes, it.output_modes, it.local_modes);
        let line = tcgetattr(&self.device).ok().filter(|now| flags(now) != flags(&self.at_first));
        let changed = line.map(|_| Setting::Line).into_iter().chain(self.emulator.changed_modes());
        let (command, (titles, clipboard)) =
            (self.launched.number, self.emulator.titles_and_clipboard());
        Screen {
            command,
            text: self.text(),
            changed: changed.collect(),
            titles,
            clipboard,
            has_ended,
        }
    }

    /// Whether the kernel gathers what is typed, and hands it over by lines.
    pub(super) fn gathers_lines(&self) -> bool {
        tcgetattr(&self.device).is_ok_and(|now| now.local_modes.contains(LocalModes::ICANON))
    }

    /// Puts in a text as a terminal does that it is pasted into.
    pub(super) fn paste(&self, text: &str) -> Story {
        match self.emulator.changed_modes().contains(&Setting::Paste) {
            true => self.write(&format!("\x1b[200~{text}\x1b[201~")),
            false => self.write(&text.replace('\n', " ")),
        }
    }

    pub(super) fn press(&self, keys: &str) -> Story {
        let mut before = None;
        for key in keys_in(keys) {
            if let Some(before) = before {
                self.coordinator.until(ECHO_PATIENCE, || self.text() != before)?;
            }
            thread::sleep(KEY_GAP);
            before = Some(self.text());
            self.write(key)?;
        }
        Ok(())
    }

    fn write(&self, text: &str) -> Story {
        let (mut rest, limit) = (text.as_bytes(), self.coordinator.step_limit());
        let written = self.coordinator.wait(limit, || {
            let Some(master) = self.master.upgrade() else { return Ok(Some(())) };
            match nix::unistd::write(&*master, rest) {
                Err(Errno::EAGAIN | Errno::EINTR) => {}
                written => rest = &rest[written?..],
            }
            Ok(rest.is_empty().then_some(()))
        })?;
        let unread = || self.launched.with_last_words("the runner reads no key");
        written.ok_or_else(|| Halt::new(Cause::Deadline, unread()))
    }

    /// Closes the terminal's window.
    pub(super) fn hang_up(&self) -> Story {
        self.launched.stdout.close();
        self.coordinator
            .until(self.coordinator.grace(), || self.master.strong_count() == 0)
            .map(drop)
    }
}

/// Each control key and escape sequence alone, and each run of plain text as one.
fn keys_in(keys: &str) -> impl Iterator<Item = &str> {
    static KEY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\x1b\[[0-9;]*[@-~]|\x1bO[A-Z]|\p{Cc}|\P{Cc}+").expect("the pattern is valid")
    });
    KEY.find_iter(keys).map(|key| key.as_str())
}

#[cfg(test)]
mod tests {
    #[test]
    fn keys_are_pressed_one_by_one_and_a_sequence_stays_whole() {
        let keys = Vec::from_iter(super::keys_in("/quit now\r\x1b\x1b\x1b[13;2u\x03\x03"));
        assert_eq!(keys, ["/quit now", "\r", "\x1b", "\x1b", "\x1b[13;2u", "\x03", "\x03"]);
    }
}
