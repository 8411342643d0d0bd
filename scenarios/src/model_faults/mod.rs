//! What a runner does when its model, or the way to it, fails.

pub mod context_overflow;
pub mod cut_call;
pub mod empty_reply;
pub mod malformed_call;
pub mod odd_stream;
pub mod parallel_calls;
pub mod rate_limited;
pub mod refused;
pub mod repeated_id;
mod replies;
pub mod server_error;
pub mod signed_reasoning;
pub mod stalled_stream;

pub const SUITE: &str = "model-faults";
