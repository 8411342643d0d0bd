//! A session is cut off at an awkward moment, and taken up again.

pub mod after_command;
pub mod awaiting_approval;
pub mod before_reply;
pub mod broken_stream;
pub mod disk_full;
pub mod double_resume;
pub mod empty_state;
pub mod in_background;
pub mod large_session;
pub mod lost_session;
pub mod lost_write;
pub mod mid_command;
pub mod mid_stream;
pub(crate) mod session;
pub mod stale_lock;
pub mod sweep;
pub mod torn_tail;
pub mod two_sessions;
pub mod whereabouts;

pub const SUITE: &str = "crash-recovery";
