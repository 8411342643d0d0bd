//! A story, with what it needs.

use std::time::Duration;

use super::{Stage, Story, Variety};
use crate::manifest::{Capability, Door, Launcher, Manifest};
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

    /// `manifest.driver` is the door that the run has chosen.
    pub fn door(&self, manifest: &Manifest) -> Door {
        if let Doors::Own(own) = self.setup.doors { own } else { manifest.driver }
    }

    /// Why it cannot be played on this runner, if so.
    pub fn obstacle(&self, manifest: &Manifest) -> Option<String> {
        match (self.door(manifest), self.setup.doors) {
            (door @ (Door::Acp | Door::Terminal), Doors::OnlyHeadless(why)) => {
                Some(format!("it makes no sense with the `{door}` driver: {why}"))
            }
            (door, _) => manifest.obstacle(door, self.needs),
        }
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
    /// What follows its crash can be played again from files that are put back, if the run is headless.
    pub rewinds: bool,
    pub doors: Doors,
}

/// Through which doors a story is played.
#[derive(Clone, Copy)]
pub enum Doors {
    /// Through the one that the run has chosen.
    Chosen,
    /// The same, but it makes sense only headless, for this reason.
    OnlyHeadless(&'static str),
    /// Through this one, whichever the run has chosen.
    Own(Door),
}

impl Setup {
    pub const USUAL: Self = Self {
        dotenv: Dotenv::Ignored,
        variety: Variety::Drawn,
        short_timeout: false,
        launcher: None,
        swept: false,
        rewinds: false,
        doors: Doors::Chosen,
    };
    pub const PLAIN: Self = Self { variety: Variety::Plain, ..Self::USUAL };
    pub const ALL_TEXT: Self = Self { variety: Variety::AllText, ..Self::USUAL };
    pub const SWEPT: Self = Self { swept: true, ..Self::USUAL };
    pub const ACP: Self = Self { doors: Doors::Own(Door::Acp), ..Self::USUAL };
    pub const TERMINAL: Self = Self { doors: Doors::Own(Door::Terminal), ..Self::USUAL };
    pub const SHORT_TIMEOUT: Self = Self { short_timeout: true, ..Self::USUAL };

    /// Long enough for a loaded machine to launch the probe first; otherwise, longer than any scenario.
    pub fn command_timeout(self, scale: f64) -> Duration {
        let seconds = if self.short_timeout { 4.0 } else { 300.0 };
        Duration::from_secs_f64((seconds * scale).ceil())
    }
}
