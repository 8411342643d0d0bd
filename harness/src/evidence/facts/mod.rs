//! The facts that the harness itself records. Their fields are the evidence format: a new field
//! needs a default, and none is renamed or removed.

mod calls;
mod cell;
mod costs;
mod crash;
mod disk;
mod doors;
mod model;
mod points;
mod processes;
mod project;
mod runner;
mod story;
mod variety;

pub use calls::*;
pub use cell::*;
pub use costs::*;
pub use crash::*;
pub use disk::*;
pub use doors::*;
pub use model::*;
pub use points::*;
pub use processes::*;
pub use project::*;
pub use runner::*;
pub use story::*;
pub use variety::*;
