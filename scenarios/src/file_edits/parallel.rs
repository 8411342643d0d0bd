use super::desk;
use super::material::text_of;
use crate::prelude::*;
use crate::steps::Sheet;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "parallel",
    summary: "One reply makes two, and then six, edits to one file.",
    needs: &[Capability::Edit],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

/// A race needs several tries, and a file that takes a moment to write.
fn story(player: &mut Player) -> Story {
    let mut material = desk::open(player)?;
    for count in [2, 6, 2, 6] {
        let mut lines = material.plain(300);
        let edits = (0..count).map(|_| material.target(&mut lines)).collect();
        let name = desk::show(player, Sheet::new(material.name("txt"), text_of(&lines, "\n")))?;
        desk::ask(player, name, edits)?;
    }
    player.play(WrapUp).map(drop)
}
