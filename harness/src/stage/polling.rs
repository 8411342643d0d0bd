//! What the model has read of a process's output, and polling for more.

use std::time::{Duration, Instant};

use super::{GRACE, Handle, Stage, Story};
use crate::manifest::ToolKind;

/// A runner is given this many polls however slow they are.
const LEAST_POLLS: u32 = 3;

impl Stage {
    /// All the output of this command that has reached the model.
    pub fn output(&self, handle: &Handle) -> String {
        self.manifest()
            .join_output(handle.results.iter().map(|(kind, text)| (*kind, text.as_str())))
    }

    /// Whether the latest result says that the process has ended; `None` if results never say.
    pub fn reported_ended(&self, handle: &Handle) -> Option<bool> {
        let (kind, text) = handle.results.last()?;
        Some(self.manifest().extractor(*kind, |results| &results.ended)?.matches(text))
    }

    /// Polls until `done`, and says whether it came to that. It gives up only when a grace period
    /// has brought no new output.
    pub fn poll_until(
        &mut self,
        handle: &mut Handle,
        done: impl Fn(&Self, &Handle) -> bool,
    ) -> Story<bool> {
        let mut deadline = Instant::now() + self.scaled(GRACE);
        let mut pause = Duration::from_millis(10);
        for polls in 0.. {
            if done(self, handle) || polls >= LEAST_POLLS && Instant::now() > deadline {
                break;
            }
            let (before, began) = (self.output(handle).len(), Instant::now());
            self.poll(handle)?;
            if self.output(handle).len() > before {
                deadline = Instant::now() + self.scaled(GRACE);
            } else if !done(self, handle) {
                // Nothing announces a runner's output but a poll. One that returns empty at once
                // is asked less and less often.
                std::thread::sleep(pause.saturating_sub(began.elapsed()));
                pause = (pause * 2).min(Duration::from_secs(1));
            }
        }
        Ok(done(self, handle))
    }

    /// Polls until the process is gone and the runner has said so, where its results ever do.
    pub fn poll_to_end(&mut self, handle: &mut Handle) -> Story<bool> {
        self.poll_until(handle, |stage, handle| {
            let polled = handle.results.last().is_some_and(|(kind, _)| *kind == ToolKind::Poll);
            let ended = stage.reported_ended(handle);
            ended.unwrap_or(polled && stage.alive(handle).is_empty())
        })
    }
}
