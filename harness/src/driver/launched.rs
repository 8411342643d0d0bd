//! One launch of the runner's program.

use std::sync::{Arc, OnceLock};

use super::capture::{Capture, SlowReader};
use super::emulator::Emulator;
use crate::cell::Process;
use crate::evidence::Excerpt;
use crate::evidence::facts::Exit;

const WORDS_SHOWN: usize = 60;

#[derive(Clone)]
pub struct Launched {
    pub number: u32,
    /// The manifest's name for the command, such as `run` or `approve`.
    pub purpose: String,
    pub process: Process,
    pub(super) exit: Arc<OnceLock<Exit>>,
    pub(super) stdout: Capture,
    pub(super) stderr: Capture,
    /// Of a launch at a terminal.
    pub(super) screen: Option<Emulator>,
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

    /// Why it stopped, in its own words.
    pub fn complaint(&self) -> String {
        let shown = self.shown().map(|screen| screen.complaint());
        let streams = || [self.stderr(), self.stdout()].map(|stream| stream.complaint());
        shown.or_else(|| streams().into_iter().find(|text| !text.is_empty())).unwrap_or_default()
    }

    fn shown(&self) -> Option<Excerpt> {
        let screen = self.screen.as_ref()?;
        self.stdout.catch_up();
        Some(Excerpt::of(screen.text()))
    }

    pub fn last_words(&self) -> Option<String> {
        if let Some(screen) = self.shown() {
            // Frames and padding would crowd out the words.
            let words = screen.text.split(|c: char| !c.is_ascii_graphic() && !c.is_alphabetic());
            let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
            let last = words[words.len().saturating_sub(WORDS_SHOWN)..].join(" ");
            return (!last.is_empty()).then(|| format!("the screen ends: {last}"));
        }
        let streams = [("stderr", self.stderr()), ("stdout", self.stdout())];
        let (name, text) = streams.into_iter().find(|(_, text)| !text.last_lines().is_empty())?;
        Some(format!("the {name} of `{}` ends: {}", self.purpose, text.complaint()))
    }

    pub fn with_last_words(&self, message: &str) -> String {
        format!("{message}; {}", self.last_words().as_deref().unwrap_or("it printed nothing"))
    }
}
