use crate::deciding;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "permission",
    summary: "The editor rejects a command, allows two once each, and cancels the prompt while a fourth waits.",
    needs: &[Capability::Run, Capability::Acp, Capability::AcpAsking],
    setup: Setup::ACP,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    player.play(Prompt)?;
    for decision in [Deny, Approve, Approve] {
        deciding::ask_and(player, ToolKind::Run, decision)?;
    }
    player.play_all([FinishTurn, NewTask, FollowUp])?;
    if !(deciding::ask(player, ToolKind::Run)?
        && player.play(Withdraw { how: Withdrawal::Interrupt })?)
    {
        return player.play(Abandon).map(drop);
    }
    player.play_all([NewTask, FollowUp, Run { probe: Mode::Brief }, Answer])
}
