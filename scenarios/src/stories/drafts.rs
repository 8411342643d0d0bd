//! The steps that change files.

use super::narrator::Narrator;
use super::{File, Prelude};
use crate::file_edits::material::{Material, text_of};
use crate::prelude::*;
use crate::steps::{Change, Link, Sheet};

/// Each edit takes two lines that no earlier one has touched: its own, and the user's.
const LINES: usize = 40;

pub(super) struct Drafts {
    material: Material,
    /// Each file with its name, and the lines that are left.
    files: Vec<(File, String, Vec<String>)>,
    /// The tools that have made two plain changes, as the control.
    proven: Vec<ToolKind>,
}

impl Drafts {
    pub(super) fn new(player: &Player) -> Self {
        Self { material: Material::of(player), files: Vec::new(), proven: Vec::new() }
    }
}

pub(super) fn edit(narrator: &mut Narrator, file: File, after: Prelude) -> Story {
    for _ in 0..controls_due(narrator, ToolKind::Edit) {
        let (name, lines) = put(narrator, File::Plain)?;
        let change = Change::Edit { old: lines[1].clone(), new: narrator.drafts.material.line() };
        ask(narrator, name, change, true)?;
    }
    let files = &mut narrator.drafts.files;
    let known = files.iter().position(|(own, _, lines)| *own == file && lines.len() > 2);
    let (name, mut lines) = match known.map(|place| files.remove(place)) {
        Some((_, name, lines)) if after == Prelude::Read => {
            read(narrator, &name).map(|()| (name, lines))?
        }
        Some((_, name, lines)) => (name, lines),
        None => put(narrator, file)?,
    };
    let (users, old, material) = (lines.remove(1), lines.remove(1), &mut narrator.drafts.material);
    let (line, change) = (material.line(), Change::Edit { old, new: material.line() });
    narrator.drafts.files.push((file, name.clone(), lines));
    if after == Prelude::UserEdit {
        narrator.player.play(EditAsUser { name: name.clone(), instead_of: Some(users), line })?;
    }
    ask(narrator, name, change, false)
}

pub(super) fn write(narrator: &mut Narrator) -> Story {
    for controls_left in (0..=controls_due(narrator, ToolKind::Write)).rev() {
        let material = &mut narrator.drafts.material;
        let (name, content) = (material.name("txt"), text_of(&material.plain(3), "\n"));
        ask(narrator, name, Change::Write { content }, controls_left > 0)?;
    }
    Ok(())
}

fn controls_due(narrator: &mut Narrator, tool: ToolKind) -> usize {
    let is_proven = narrator.drafts.proven.contains(&tool);
    narrator.drafts.proven.push(tool);
    if is_proven { 0 } else { 2 }
}

/// Makes a file and has it read. Gives its name and its lines.
fn put(narrator: &mut Narrator, file: File) -> Story<(String, Vec<String>)> {
    let material = &mut narrator.drafts.material;
    let (name, lines) = (material.name("txt"), material.plain(LINES));
    let plain = Sheet::new(&name, text_of(&lines, "\n"));
    let sheet = match file {
        File::Plain => plain,
        File::Crlf => Sheet { text: text_of(&lines, "\r\n"), ..plain },
        File::Bom => Sheet { text: format!("\u{feff}{}", plain.text), ..plain },
        File::Executable => Sheet { mode: 0o755, ..plain },
        File::Symlink => Sheet { link: Some(Link::Symbolic), ..plain },
    };
    narrator.player.play(PutFile { sheet })?;
    read(narrator, &name).map(|()| (name, lines))
}

fn read(narrator: &mut Narrator, name: &str) -> Story {
    narrator.turn()?;
    narrator.player.play(ReadFile { name: name.to_owned() }).map(drop)
}

fn ask(narrator: &mut Narrator, name: String, change: Change, is_control: bool) -> Story {
    narrator.turn()?;
    narrator
        .player
        .play_all([AskForChange { name, changes: vec![change], is_control }, LookAtChange])
}
