use super::session;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "awaiting-approval",
    summary: "SIGKILL the runner while a command waits for approval, then resume twice.",
    needs: &[Capability::Run, Capability::Resume, Capability::Approval],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    session::open(player)?;
    player.play(Ask { tool: ToolKind::Run, probe: Mode::Brief })?;
    if !player.play(AwaitPermissionRequest)? {
        return Err(Halt::new(Cause::Mismatch, "the runner did not ask for approval"));
    }
    player.play(KILL)?;
    session::recover(player)
}
