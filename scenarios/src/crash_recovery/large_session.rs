use super::session::{self, Turn};
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "large-session",
    summary: "Grow sessions of 1, 8 and 24 MB. Resume each whole, SIGKILL the runner, leave half a long line at the end of its logs, then resume twice.",
    needs: &[Capability::Run, Capability::Resume, Capability::State],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    for (place, megabytes) in [1, 8, 24].into_iter().enumerate() {
        player.play_all((place > 0).then_some(NewAgent))?;
        player.play_all([NoteState, NewTask, Prompt])?;
        if !player.play(Grow { megabytes })? {
            return player.play(Abandon).map(drop);
        }
        let end = if player.stage().driver.can_follow_up() { FinishTurn } else { KILL };
        player.play_all([end, Close, Weigh, NoteState, ExpectRecovery])?;
        if session::reopen(player)? {
            player.play_all([Recall { resume: 1 }, Run { probe: Mode::Brief }, Settle, KILL])?;
            let tear = Act::Damage { damage: Damage::TornLongLine };
            player.play_all(player.can(Capability::StateLogs).then_some(tear))?;
        }
        session::resume(player, 2, Turn::Talk)?;
        session::resume(player, 3, Turn::Talk)?;
        player.play(Recovered)?;
    }
    Ok(())
}
