//! What reaches the model of awkward output, and how a runner bears its own streams.

pub mod at_a_terminal;
pub mod awkward_text;
pub mod flood;
pub mod idle_stdin;
pub mod invalid_utf8;
pub mod last_words;
pub mod partial_on_timeout;
pub mod slow_reader;
pub mod split_character;
pub mod stated_cost;
pub mod stderr;
pub mod waits_on_stdin;

use crate::prelude::*;

pub const SUITE: &str = "process-output";

/// Lets the probe finish, then polls until the model has its last line or the time is up.
const POLL_FOR_LAST_WORDS: [Act; 2] =
    [AwaitProbe { sign: Sign::Exit }, PollUntil { until: Until::LastLine }];

/// Runs a command that writes more than a pipe holds, and times its result.
fn run_at_length(player: &mut Player, probe: Mode) -> Story {
    let timed = TimeResult { within: Limit::Step };
    player.play_all([begin_run(probe), AwaitProbe { sign: Sign::Launch }, timed])?;
    // A runner may return while the command still writes.
    let has_returned = player.stage().model.is_asked() || player.command().pending.is_none();
    player.play_all(has_returned.then_some(AwaitProbe { sign: Sign::Gone }))?;
    player.play_all([Dismiss, AwaitResult])
}
