//! runcert proves whether an agent runner leaks processes or secrets, repeats side effects after
//! a crash, or destroys work while it cleans up.
//!
//! This crate holds what must hold: the requirements, the catalog that ties them to scenarios,
//! and the command line and test entry that run them.

mod activity;
pub mod catalog;
pub mod cli;
mod counts;
mod digests;
pub mod docs;
mod error;
pub mod explore;
pub mod judge;
pub mod ledger;
pub mod requirements;
pub mod run;
mod runners;
mod story_file;
pub mod sweep;

pub use error::Error;
