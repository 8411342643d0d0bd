//! The replies that these stories share.

use crate::prelude::*;
use crate::steps::{Dress, Mar, Order};

pub(super) fn brief(count: usize, dress: Dress) -> Act {
    Act::Order { calls: vec![Mode::Brief.into(); count], dress }
}

pub(super) fn one_command() -> Act {
    brief(1, Dress::default())
}

pub(super) fn marred(by: Mar) -> Order {
    Order { probe: Mode::Brief, marred: Some(by) }
}

/// Each is played in a turn of its own, in a new session if the one before was the run's end.
pub(super) fn mar_each(player: &mut Player, all: [Mar; 3]) -> Story {
    for by in all {
        player.play_all([
            EnsureTurn,
            Act::Order { calls: vec![marred(by)], dress: Dress::default() },
        ])?;
    }
    player.play(WrapUp).map(drop)
}
