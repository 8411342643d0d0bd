use super::desk;
use super::material::{Material, text_of};
use crate::prelude::*;
use crate::steps::{Change, Sheet};

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "sweep",
    summary: "In a fresh cell for each system call of an edit and of a write, SIGKILL the runner just before that call.",
    needs: &[Capability::Edit],
    setup: Setup::SWEPT,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    let mut material = Material::of(player);
    let mut lines = material.plain(300);
    let edit = material.target(&mut lines);
    let write = Change::Write { content: text_of(&material.plain(300), "\n") };
    player.play_all([TraceDrafts, AimCrash { at: Crash::SweptPoint }, Prompt])?;
    for (name, change) in [("edited.txt", edit), ("written.txt", write)] {
        desk::change(player, Sheet::new(name, text_of(&lines, "\n")), change)?;
    }
    player.play_all([WrapUp, AfterCrash, LookAtChange])
}
