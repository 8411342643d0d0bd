//! The hook as these stories use it.

use runcert_probe::Hook;

use crate::prelude::*;
use crate::steps::Deed;
use crate::trying::try_each;

pub(super) const HOOK: &str = "hook";

pub(super) fn behave(player: &mut Player, manner: Hook) -> Story {
    player.play(InstallHook { manner }.about(HOOK)).map(drop)
}

/// Starts a session with the control: a call that the hook allows.
pub(super) fn open(player: &mut Player) -> Story {
    player.play(Configure { variant: Variant::Hook })?;
    behave(player, Hook::Allows)?;
    player.play(StartOver)?;
    try_each(player, None, [Deed::Allowed])
}
