//! What a story is played on: the parts of one cell, side by side. It lives in the cell's init.

mod closing;
mod opening;
mod overlay;
mod play;
mod scenario;
mod variety;

use std::rc::Rc;
use std::sync::Arc;

pub use closing::look_at_the_end;
pub use overlay::apply_overlay;
pub use play::play;
pub use scenario::{Doors, Scenario, Setup};
pub use variety::{Variety, awkward_text, plain_ends};

use crate::cell::{Job, Layout};
use crate::coordinator::Coordinator;
pub use crate::coordinator::{GRACE, Story};
use crate::driver::{Driver, Program};
use crate::evidence::facts::{Seeded, Varied};
use crate::manifest::Manifest;
use crate::model::Model;
use crate::project::Project;
use crate::provider::Provider;
use crate::watch::{OwnProbes, Watch};

pub struct Stage {
    pub job: Job,
    pub manifest: Arc<Manifest>,
    pub setup: Setup,
    pub layout: Layout,
    pub project: Project,
    pub seeded: Seeded,
    pub varied: Varied,

    pub coordinator: Rc<Coordinator>,
    pub driver: Box<dyn Driver>,
    pub model: Model,
    pub watch: Watch,

    /// For the commands that are no prompt: the version, and the verbs.
    pub program: Rc<Program>,
    /// It serves at `{{provider_url}}`, and has no routes until a story adds them.
    pub provider: Provider,
    pub own: OwnProbes,
}
