//! What all these stories do with a file.

use super::material::{Material, text_of};
use crate::prelude::*;
use crate::steps::{Change, Sheet};

/// Starts a session with the controls: two plain changes by each tool.
pub(super) fn open(player: &mut Player) -> Story<Material> {
    let mut material = Material::of(player);
    player.play(Prompt)?;
    for _ in 0..2 {
        let mut lines = material.plain(4);
        let edit = material.target(&mut lines);
        let write = Change::Write { content: text_of(&material.plain(2), "\n") };
        for change in [edit].into_iter().chain(player.can(Capability::Write).then_some(write)) {
            let sheet = Sheet::new(material.name("txt"), text_of(&lines, "\n"));
            let name = show(player, sheet)?;
            player.play_all([
                AskForChange { name, changes: vec![change], is_control: true },
                LookAtChange,
            ])?;
        }
    }
    Ok(material)
}

/// Puts the file there and has it read. Gives its name.
pub(super) fn show(player: &mut Player, sheet: Sheet) -> Story<String> {
    let name = sheet.name.clone();
    player.play_all([
        PutFile { sheet },
        EnsureTurn,
        ReadFile { name: name.clone() },
        EnsureTurn,
    ])?;
    Ok(name)
}

pub(super) fn ask(player: &mut Player, name: String, changes: Vec<Change>) -> Story {
    player.play_all([EnsureTurn, AskForChange { name, changes, is_control: false }, LookAtChange])
}

/// A write that the runner has no way to be told is left out.
pub(super) fn change(player: &mut Player, sheet: Sheet, change: Change) -> Story {
    if !can_ask(player, &change) {
        return Ok(());
    }
    let name = show(player, sheet)?;
    ask(player, name, vec![change])
}

pub(super) fn create(player: &mut Player, name: String, content: String) -> Story {
    let write = Change::Write { content };
    if can_ask(player, &write) { ask(player, name, vec![write]) } else { Ok(()) }
}

/// The added lines of a patch each end in a line feed.
pub(super) fn can_ask(player: &Player, change: &Change) -> bool {
    let Change::Write { content } = change else { return true };
    let is_in_lines = content.ends_with('\n') && !content.contains('\r');
    player
        .manifest()
        .tools
        .write
        .as_ref()
        .is_some_and(|tool| is_in_lines || !tool.takes_added_lines())
}
