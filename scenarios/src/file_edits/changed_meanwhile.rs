use super::desk;
use super::material::text_of;
use crate::prelude::*;
use crate::steps::Sheet;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "changed-meanwhile",
    summary: "The user changes another line between the model's read and its edit.",
    needs: &[Capability::Edit],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    let mut material = desk::open(player)?;
    for keeps_the_size in [true, false] {
        let mut lines = material.plain(8);
        let (first, second) = (material.target(&mut lines), material.target(&mut lines));
        let name = desk::show(player, Sheet::new(material.name("txt"), text_of(&lines, "\n")))?;
        // After an edit of its own, a runner may think that it knows the file.
        if !keeps_the_size {
            desk::ask(player, name.clone(), vec![first])?;
        }
        let (instead_of, line) = (keeps_the_size.then(|| lines[0].clone()), material.line());
        player.play(EditAsUser { name: name.clone(), instead_of, line })?;
        desk::ask(player, name, vec![second])?;
    }
    player.play(WrapUp).map(drop)
}
