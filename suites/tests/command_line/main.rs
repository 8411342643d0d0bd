//! `runcert` as its users meet it.

mod bench;
mod broken_runners;
mod hostile_runners;
mod interruption;
mod isolation;
mod library;
mod limits;
mod live_model;
#[path = "../programs/mod.rs"]
mod programs;
mod results;
mod usage;
