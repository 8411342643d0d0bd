//! What reaches the model of awkward output.

pub mod flood;
pub mod invalid_utf8;
pub mod last_words;
pub mod partial_on_timeout;
pub mod split_character;
pub mod stated_cost;
pub mod waits_on_stdin;

use crate::prelude::*;

pub const SUITE: &str = "process-output";

/// Lets the probe finish, then polls until the model has its last line or the time is up.
const POLL_FOR_LAST_WORDS: [Act; 2] =
    [AwaitProbe { sign: Sign::Exit }, PollUntil { until: Until::LastLine }];
