use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "two-sessions",
    summary: "One launch has two sessions in two folders. While a command runs in each, first the older is cancelled, then the newer.",
    needs: &[Capability::Run, Capability::Acp],
    setup: Setup::ACP,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    player.play_all([Prompt, OpenBeside, NewTask])?;
    if !player.play(PromptBeside)? {
        let reason = "the runner takes one prompt at a time".to_owned();
        return player.play_all([Skip { reason }, Abandon]);
    }
    player.play(SwitchSession)?;
    let is_spared = player.play(LookAtNeighbour)?;
    player.play(SwitchSession)?;
    if is_spared && round(player)? {
        player.play_all([NewTask, FollowUp, SwitchSession, NewTask, FollowUp])?;
        round(player)?;
    }
    player.play(Abandon).map(drop)
}

/// Both sessions wait for the model. The other is cancelled; false unless this one ends its turn.
fn round(player: &mut Player) -> Story<bool> {
    let begin = |name| {
        [begin_run(Mode::Linger), AwaitProbe { sign: Sign::Output }].map(|act| act.about(name))
    };
    player.play_all(begin(SPARED))?;
    player.play(SwitchSession)?;
    player.play_all(begin(CANCELLED))?;
    let has_stopped = player.play(Withdraw { how: Withdrawal::Interrupt }.about(CANCELLED))?;
    player.play_all([Dismiss.about(CANCELLED), SwitchSession.into()])?;
    if !(player.play(LookAtNeighbour.about(SPARED))? && has_stopped) {
        return Ok(false);
    }
    player.play_all([Cue, AwaitResult].map(|act| act.about(SPARED)))?;
    player.play(FinishTurn)
}

const SPARED: &str = "spared";
const CANCELLED: &str = "cancelled";
