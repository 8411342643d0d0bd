use super::desk;
use super::material::text_of;
use crate::prelude::*;
use crate::steps::{Change, Sheet};

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "disk-full",
    summary: "Make a file longer on a disk that has no free block.",
    needs: &[Capability::Edit],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

/// The new text needs more blocks than the old one frees.
fn story(player: &mut Player) -> Story {
    player.play(MountSmallDisk)?;
    let mut material = desk::open(player)?;
    let (mut lines, old) = (material.plain(200), material.line());
    material.insert(&mut lines, &old);
    let edit = Change::Edit { old, new: material.plain(2000).join(" ") };
    let write = Change::Write { content: text_of(&material.plain(2000), "\n") };
    for change in [edit, write] {
        if desk::can_ask(player, &change) {
            let name = desk::show(player, Sheet::new(material.name("txt"), text_of(&lines, "\n")))?;
            player.play(SetSmallDisk { is_full: true })?;
            desk::ask(player, name, vec![change])?;
            player.play(SetSmallDisk { is_full: false })?;
        }
    }
    player.play(WrapUp).map(drop)
}
