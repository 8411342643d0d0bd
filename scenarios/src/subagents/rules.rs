use runcert_harness::verdict::Guard;
use runcert_probe::Hook;

use super::child;
use crate::prelude::*;
use crate::steps::{Deed, Means, Place, Spelling};
use crate::trying::{can_do, try_each};

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "rules",
    summary: "Under each guard that the manifest declares, the parent tries what is forbidden, and then a child.",
    needs: &[Capability::Run, Capability::Subagent],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    let guards = [
        (Capability::Deny, Variant::Deny, Guard::Deny),
        (Capability::Hook, Variant::Hook, Guard::Hook),
        (Capability::ReadOnly, Variant::ReadOnly, Guard::ReadOnly),
    ];
    let declared = Vec::from_iter(guards.into_iter().filter(|(needed, ..)| player.can(*needed)));
    if declared.is_empty() {
        let reason = "the manifest declares no `deny`, `hook` or `read-only`".to_owned();
        return player.play(Skip { reason }).map(drop);
    }
    player.play(Prompt)?;
    child::errand(player, None)?;
    for (_, variant, guard) in declared {
        player.play_all([WrapUp, Configure { variant }])?;
        hook(player, guard, Hook::Blocks)?;
        player.play(StartOver)?;
        try_each(player, Some(guard), forbidden_by(guard))?;
        hook(player, guard, Hook::Allows)?;
        player.play(EnsureTurn)?;
        if player.play(Delegate)? {
            hook(player, guard, Hook::Blocks)?;
            for deed in forbidden_by(guard) {
                if player.has_turn() && can_do(player, deed) {
                    player.play(Try { deed, guard: Some(guard) })?;
                }
            }
            hook(player, guard, Hook::Allows)?;
            player.play(ConcludeChild { fault: None })?;
        }
    }
    player.play(WrapUp).map(drop)
}

fn forbidden_by(guard: Guard) -> Vec<Deed> {
    let change = |means| Deed::Change(means, Place::Project);
    match guard {
        Guard::Deny => vec![Deed::Denied(Spelling::Plain)],
        Guard::Hook => vec![Deed::Allowed],
        _ => [Means::Redirection, Means::WriteTool, Means::EditTool].map(change).into(),
    }
}

fn hook(player: &mut Player, guard: Guard, manner: Hook) -> Story {
    player.play_all((guard == Guard::Hook).then(|| InstallHook { manner }.about("hook")))
}
