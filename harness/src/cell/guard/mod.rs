//! Decides the calls that Landlock has no rule for, in a cell without namespaces. It guards
//! against accidents: a program that means to can change an argument after it was read.

mod files;
mod late_sockets;
mod signals;
mod sockets;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use nix::errno::Errno;

pub(super) use late_sockets::LateSockets;

use super::View;
use super::confine::LANDLOCK_WITH_SCOPES;
use crate::evidence::Recorder;
use crate::evidence::facts::Hindered;
use crate::syscall::filter::Rule;
use crate::syscall::{Answer, Caller, Inspector};

/// A runner that tries one temp file after another is not recorded for ever.
const HINDRANCES_KEPT: usize = 20;
const DENIED: Answer = Answer::Fail(Errno::EACCES);

pub(super) struct Guard {
    /// The cell's own folder.
    root: PathBuf,
    view: View,
    landlock: i64,
    recorder: Recorder,
    told: Mutex<BTreeSet<Hindered>>,
    /// The ports that init itself listens on, which it does until the cell ends.
    own_ports: Mutex<HashSet<u16>>,
}

impl Guard {
    pub(super) fn new(root: PathBuf, view: View, landlock: i64, recorder: Recorder) -> Self {
        let (told, own_ports) = Default::default();
        Self { root, view, landlock, recorder, told, own_ports }
    }

    /// Denies what a cell with namespaces would allow, and says so in the evidence.
    fn hinder(&self, what: Hindered) -> Answer {
        let mut told = self.told.lock().unwrap_or_else(PoisonError::into_inner);
        if told.len() < HINDRANCES_KEPT && told.insert(what.clone()) {
            self.recorder.record(&what);
        }
        DENIED
    }

    fn examine(&self, caller: &Caller) -> io::Result<Answer> {
        let answers =
            [self.about_files(caller)?, self.about_sockets(caller)?, signals::about(caller)?];
        Ok(answers.into_iter().flatten().next().unwrap_or(Answer::Continue))
    }
}

impl Inspector for Guard {
    fn rules(&self) -> Vec<Rule> {
        let signals = (self.landlock < LANDLOCK_WITH_SCOPES).then(signals::rules);
        [files::rules(), sockets::rules(), signals.unwrap_or_default()].concat()
    }

    fn decide(&self, caller: &Caller) -> Answer {
        match self.examine(caller) {
            Ok(answer) => answer,
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => DENIED,
            // A bad descriptor, address or path: the kernel will say so better.
            Err(_) => Answer::Continue,
        }
    }
}
