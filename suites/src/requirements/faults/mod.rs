//! What a runner does when its model, or the way to it, fails.

pub mod calls;
pub mod context;
pub mod errors;
