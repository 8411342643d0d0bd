//! The cell's terminal, at which no one ever types.
//!
//! It controls init's session, as it would a shell's. Were the runner the session's leader, the
//! kernel would hang up on its commands when it ends, and so do its cleaning up for it.

use std::fs::File;
use std::io::{self, Read};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use super::pty;
use crate::evidence::ExcerptBuilder;

pub(super) struct IdleTerminal {
    device: File,
    screen: Arc<Mutex<ExcerptBuilder>>,
}

impl IdleTerminal {
    /// This process must lead a session that has no terminal yet.
    pub(super) fn open() -> io::Result<Self> {
        let (master, device) = pty::open()?;
        let mut master = File::from(master);
        rustix::process::ioctl_tiocsctty(&device)?;

        let screen = Arc::<Mutex<ExcerptBuilder>>::default();
        let (shown, kept_open) = (screen.clone(), device.try_clone()?);
        // Both ends stay open for as long as init lives: to close the master would hang up on it.
        thread::Builder::new().spawn(move || {
            let (_device, mut buffer) = (kept_open, [0; 4096]);
            loop {
                match master.read(&mut buffer) {
                    Ok(length @ 1..) => {
                        shown.lock().unwrap_or_else(PoisonError::into_inner).push(&buffer[..length])
                    }
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    _ => thread::park(),
                }
            }
        })?;
        Ok(Self { device, screen })
    }

    pub(super) fn device(&self) -> io::Result<File> {
        self.device.try_clone()
    }

    pub(super) fn has_shown(&self, text: &str) -> bool {
        let shown = self.screen.lock().unwrap_or_else(PoisonError::into_inner).excerpt();
        shown.text.contains(text) || shown.tail.is_some_and(|tail| tail.contains(text))
    }
}
