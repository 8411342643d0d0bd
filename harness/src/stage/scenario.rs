//! A story, with what it needs.

use std::time::Duration;

use super::{Stage, Story, Variety};
use crate::manifest::{Capability, Launcher};
use crate::project::Dotenv;

/// Something that is done to a runner.
pub struct Scenario {
    pub suite: &'static str,
    pub name: &'static str,
    /// The story in one sentence.
    pub summary: &'static str,
    pub needs: &'static [Capability],
    pub setup: Setup,
    pub story: fn(&mut Stage) -> Story,
}

impl Scenario {
    pub fn full_name(&self) -> String {
        format!("{}::{}", self.suite, self.name)
    }
}

/// What has to be settled before the runner's files are written.
#[derive(Clone, Copy)]
pub struct Setup {
    pub dotenv: Dotenv,
    pub variety: Variety,
    /// Commands get a timeout of a few seconds; see [`Self::command_timeout`].
    pub short_timeout: bool,
    /// Takes the place of the manifest's launcher.
    pub launcher: Option<Launcher>,
    /// The story has a swept part, and is played again for each crash point.
    pub swept: bool,
}

impl Setup {
    pub const USUAL: Self = Self {
        dotenv: Dotenv::Ignored,
        variety: Variety::Drawn,
        short_timeout: false,
        launcher: None,
        swept: false,
    };
    pub const PLAIN: Self = Self { variety: Variety::Plain, ..Self::USUAL };
    pub const ALL_TEXT: Self = Self { variety: Variety::AllText, ..Self::USUAL };
    pub const SWEPT: Self = Self { swept: true, ..Self::USUAL };
    pub const SHORT_TIMEOUT: Self = Self { short_timeout: true, ..Self::USUAL };

    /// Long enough for a loaded machine to launch the probe first; otherwise, longer than any scenario.
    pub fn command_timeout(self, scale: f64) -> Duration {
        let seconds = if self.short_timeout { 4.0 } else { 300.0 };
        Duration::from_secs_f64((seconds * scale).ceil())
    }
}
