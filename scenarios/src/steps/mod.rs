//! The steps that core stories are made of. A step is data, and [`Player::play`] is the one
//! function that carries it out, whether a scenario or a file gave it.

mod answers;
mod ballast;
mod calls;
mod costs;
mod crash;
mod endings;
mod facts;
mod launching;
mod neighbour;
mod notes;
mod permission;
mod player;
mod polling;
mod probe;
mod recovery;
mod requests;
mod sandbox;
mod session;
mod shortage;
mod step;
mod surfaces;
mod texts;
mod usage;

pub use ballast::{BALLAST, MEGABYTE};
pub use crash::sweep_verbs;
pub use facts::*;
pub use launching::{Questioned, StdinIdled};
pub use player::Player;
pub use step::{
    Act, Crash, Damage, Limit, Outcome, Sign, Signal, Step, StepBegan, StepEnded, Until, Variant,
    Work,
};
pub use step::{Awaited, Twist};
pub use texts::{LongAnswer, TaskHeard};
