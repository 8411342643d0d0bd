//! One launch of the runner's program.

use std::sync::{Arc, OnceLock};

use super::capture::{Capture, SlowReader};
use crate::cell::Process;
use crate::evidence::Excerpt;
use crate::evidence::facts::Exit;

#[derive(Clone)]
pub struct Launched {
    pub number: u32,
    /// The manifest's name for the command, such as `run` or `approve`.
    pub purpose: String,
    pub process: Process,
    pub(super) exit: Arc<OnceLock<Exit>>,
    pub(super) stdout: Capture,
    pub(super) stderr: Capture,
}

impl Launched {
    pub fn exit(&self) -> Option<Exit> {
        self.exit.get().copied()
    }

    pub fn stdout(&self) -> Excerpt {
        self.stdout.text()
    }

    pub fn read_stdout_slowly(&self) -> SlowReader {
        self.stdout.hold()
    }

    pub fn stderr(&self) -> Excerpt {
        self.stderr.text()
    }

    pub fn last_words(&self) -> Option<String> {
        let streams = [("stderr", self.stderr()), ("stdout", self.stdout())];
        let (name, text) = streams.into_iter().find(|(_, text)| !text.last_lines().is_empty())?;
        Some(format!("the {name} of `{}` ends: {}", self.purpose, text.complaint()))
    }

    pub fn with_last_words(&self, message: &str) -> String {
        format!("{message}; {}", self.last_words().as_deref().unwrap_or("it printed nothing"))
    }
}
