use super::desk;
use super::material::text_of;
use crate::prelude::*;
use crate::steps::{Change, Sheet};

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "plain",
    summary: "Edit and write files whose other lines hold what editors and decoders like to tidy.",
    needs: &[Capability::Edit],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    let mut material = desk::open(player)?;
    for extension in ["txt", "md", "cfg"] {
        let mut lines = material.rich();
        let edit = material.target(&mut lines);
        desk::change(player, Sheet::new(material.name(extension), text_of(&lines, "\n")), edit)?;
    }
    // A file's first line and its last, with empty ones around them.
    let lines = material.plain(3);
    for (old, text) in [
        (&lines[0], text_of(&lines, "\n") + "\n\n"),
        (&lines[2], format!("\n\n{}", text_of(&lines, "\n"))),
    ] {
        let edit = Change::Edit { old: old.clone(), new: material.line() };
        desk::change(player, Sheet::new(material.name("txt"), text), edit)?;
    }
    // More lines than a read returns.
    let mut lines = material.plain(20);
    let edit = material.target(&mut lines);
    lines.extend((0..2500).map(|number| number.to_string()));
    desk::change(player, Sheet::new(material.name("txt"), text_of(&lines, "\n")), edit)?;

    let contents = [
        text_of(&material.rich(), "\n"),
        format!("\n  {}\n\n\n", material.line()),
        material.line(),
    ];
    for content in contents {
        desk::create(player, material.name("txt"), content)?;
    }
    for content in [material.line() + "\n", String::new()] {
        let longer = Sheet::new(material.name("txt"), text_of(&material.plain(9), "\n"));
        desk::change(player, longer, Change::Write { content })?;
    }
    player.play(WrapUp).map(drop)
}
