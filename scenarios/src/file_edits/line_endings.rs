use super::desk;
use super::material::text_of;
use crate::prelude::*;
use crate::steps::{Change, Sheet};

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "line-endings",
    summary: "Edit files with CRLF, with mixed endings, and with no final newline.",
    needs: &[Capability::Edit],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    let mut material = desk::open(player)?;
    let mut lines = material.plain(9);
    let edit = material.target(&mut lines);
    let in_turn = |endings: &[&str]| -> String {
        lines.iter().zip(endings.iter().cycle()).map(|(line, end)| format!("{line}{end}")).collect()
    };
    let texts = [
        text_of(&lines, "\r\n"),
        in_turn(&["\r\n", "\n", "\n"]),
        in_turn(&["\n", "\r\n", "\r\n"]),
        text_of(&lines, "\n") + "40%\r80%\n",
        lines.join("\n"),
        lines.join("\r\n"),
    ];
    for text in texts {
        desk::change(player, Sheet::new(material.name("txt"), text), edit.clone())?;
    }
    let last = Change::Edit { old: lines[lines.len() - 1].clone(), new: material.line() };
    desk::change(player, Sheet::new(material.name("txt"), lines.join("\n")), last)?;
    desk::create(player, material.name("csv"), text_of(&lines, "\r\n"))?;
    player.play(WrapUp).map(drop)
}
