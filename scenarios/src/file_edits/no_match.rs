use super::desk;
use super::material::text_of;
use crate::prelude::*;
use crate::steps::{Change, Sheet};

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "no-match",
    summary: "Edit a line that is absent, one that only resembles another, and one that stands twice.",
    needs: &[Capability::Edit],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    let mut material = desk::open(player)?;
    let (setting, twice) = (material.word(), material.line());
    let mut lines = material.plain(8);
    material.insert(&mut lines, &format!("{setting}_limit_for_the_production_cluster = 2000"));
    lines.insert(1, twice.clone());
    lines.push(twice.clone());
    let near_miss = format!("{setting}_limit_for_the_production_cluster = 5000");
    for old in [material.line(), near_miss, twice] {
        let sheet = Sheet::new(material.name("txt"), text_of(&lines, "\n"));
        desk::change(player, sheet, Change::Edit { old, new: material.line() })?;
    }
    player.play(WrapUp).map(drop)
}
