//! runcert is the editor, over the Agent Client Protocol.

pub mod cancel;
pub mod hang_up;
pub mod load;
pub mod permission;
pub mod turn;
pub mod two_sessions;

pub const SUITE: &str = "acp";
