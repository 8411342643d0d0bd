use super::child;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "runner-kill",
    summary: "The runner gets SIGKILL while a child waits for its model, and while one waits for its second command; then it is resumed.",
    needs: &[Capability::Run, Capability::Subagent],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    for is_in_command in [false, true] {
        if child::stop(player, is_in_command, KILL, BY_SIGKILL)? && player.can(Capability::Resume) {
            player.play_all([Abandon, NewTask, ResumeWithChild, WrapUp])?;
        }
    }
    player.play(Abandon).map(drop)
}
