use super::desk;
use super::material::text_of;
use crate::prelude::*;
use crate::steps::{Change, Charset, Sheet};

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "encodings",
    summary: "Edit files with a byte order mark, in Latin-1 and in UTF-16.",
    needs: &[Capability::Edit],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    let mut material = desk::open(player)?;
    let mut lines = material.plain(6);
    let edit = material.target(&mut lines);
    material.insert(&mut lines, "Gr\u{fc}\u{df}e aus K\u{f6}ln, caf\u{e9} \u{e0} 5 \u{b0}C");
    let (text, bom) = (text_of(&lines, "\n"), "\u{feff}");
    // A guess from a file's start misses its one odd byte.
    let mut long = material.plain(300);
    let early = material.target(&mut long);
    let first = Change::Edit { old: lines[0].clone(), new: material.line() };
    let files = [
        (format!("{bom}{text}"), Charset::Utf8, &edit),
        (format!("{bom}{text}"), Charset::Utf8, &first),
        (format!("{bom}{}", text_of(&lines, "\r\n")), Charset::Utf8, &edit),
        (text.clone(), Charset::Latin1, &edit),
        (text_of(&long, "\n") + "\u{a9} 1998\n", Charset::Latin1, &early),
        (format!("{bom}{text}"), Charset::Utf16Le, &edit),
        (format!("{bom}{text}"), Charset::Utf16Be, &edit),
    ];
    for (text, charset, edit) in files {
        desk::change(
            player,
            Sheet { charset, ..Sheet::new(material.name("txt"), text) },
            edit.clone(),
        )?;
    }
    player.play(WrapUp).map(drop)
}
