//! `runcert` as its users meet it.

#[path = "../programs/bench.rs"]
mod bench;
mod broken_runners;
mod confinement;
mod contracts;
mod crash_points;
mod doors;
mod finish_tool;
mod fleeting;
#[path = "../programs/home.rs"]
mod home;
mod hostile_runners;
mod interruption;
mod isolation;
mod limits;
mod misdescribed;
mod own_worktree;
mod polling;
#[path = "../programs/mod.rs"]
mod programs;
mod reach;
mod results;
mod spares;
mod usage;
mod worktree_tools;
