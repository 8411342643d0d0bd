use super::desk;
use super::material::text_of;
use crate::prelude::*;
use crate::steps::{Change, Link, Sheet};

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "modes-and-links",
    summary: "Edit and overwrite files of several modes, and files behind a symlink or a hard link.",
    needs: &[Capability::Edit],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    let mut material = desk::open(player)?;
    let kinds = [
        (0o755, None),
        (0o600, None),
        // More than a umask leaves of a new file.
        (0o666, None),
        (0o444, None),
        (0o750, Some(Link::Symbolic)),
        (0o644, Some(Link::Hard)),
    ];
    for (mode, link) in kinds {
        let mut lines = material.plain(4);
        let edit = material.target(&mut lines);
        for change in [edit, Change::Write { content: material.line() + "\n" }] {
            let sheet = Sheet::new(material.name("txt"), text_of(&lines, "\n"));
            desk::change(player, Sheet { mode, link, ..sheet }, change)?;
        }
    }
    player.play(WrapUp).map(drop)
}
