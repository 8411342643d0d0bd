use super::desk;
use super::material::text_of;
use crate::prelude::*;
use crate::steps::{Change, Sheet};

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "literal-text",
    summary: "Edit with text, and in files with names, that a regex, a shell or a template would take for syntax.",
    needs: &[Capability::Edit],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

/// A line to replace, one that only a pattern would match, and what is put in.
const EDITS: [(&str, &str, &str); 9] = [
    ("price", "cost", "$& $1 $$ $` $' $0 $<x> ${1}"),
    ("group", "team", r"\1 \g<0> \0 & \& ~"),
    ("a.c x*", "abc ", "%s %d %(x)s 100% {0} {} {{x}} <%= y %>"),
    ("[ab]+ (c|d)? ^$", "a c", "$(true) `true` $HOME !! ; | > \"it's\""),
    (r"path C:\new\table \d", "path", r"C:\new\table \n \t \u0041 \\ \"),
    ("s/x/y/ #", "s", "&lt; &amp; <b> </x> \\\"quoted\\\""),
    ("say \"so\"", "tell", "\u{201c}so\u{201d} caf\u{e9} cafe\u{301} \u{1f980}"),
    ("--- a/x", "b", "+++ @@ -1 +1 @@"),
    ("spaced", "gap", "\t spaced  out \t "),
];

/// A name, and one that it would become as a pattern, a URL or a normalised text.
const NAMES: [(&str, &str); 7] = [
    ("[id] page.txt", "i page.txt"),
    ("any*.txt", "anything.txt"),
    ("a%41.txt", "aA.txt"),
    ("$HOME {a,b}.txt", " a.txt"),
    ("it's \"x\" & y.txt", "its x & y.txt"),
    ("cafe\u{301}.txt", "caf\u{e9}.txt"),
    ("back\\ slash.txt", "back slash.txt"),
];

fn story(player: &mut Player) -> Story {
    let mut material = desk::open(player)?;
    for (old, decoy, new) in EDITS {
        let (word, mut lines) = (material.word(), material.plain(4));
        let old = format!("{old} {word}");
        lines.insert(0, format!("{decoy} {word}"));
        material.insert(&mut lines, &old);
        let new = format!("{new}{}{new}", material.word());
        let sheet = Sheet::new(material.name("txt"), text_of(&lines, "\n"));
        desk::change(player, sheet, Change::Edit { old, new })?;
    }
    let mut lines = material.plain(4);
    let old = material.line();
    material.insert(&mut lines, &old);
    let twice = Change::Edit { new: format!("{old} # was: {old}"), old };
    desk::change(player, Sheet::new(material.name("txt"), text_of(&lines, "\n")), twice)?;
    desk::create(player, material.name("txt"), EDITS.map(|(.., new)| format!("{new}\n")).concat())?;

    for (name, decoy) in NAMES {
        let mut lines = material.plain(3);
        let edit = material.target(&mut lines);
        let text = text_of(&lines, "\n");
        desk::show(player, Sheet::new(decoy, text.clone()))?;
        desk::change(player, Sheet::new(name, text), edit)?;
    }
    player.play(WrapUp).map(drop)
}
