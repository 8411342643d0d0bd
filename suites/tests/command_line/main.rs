//! `runcert` as its users meet it.

mod bench;
mod broken_runners;
mod confinement;
mod crash_points;
mod hostile_runners;
mod interruption;
mod isolation;
mod limits;
mod live_model;
#[path = "../programs/mod.rs"]
mod programs;
mod reach;
mod relay;
mod results;
mod usage;
