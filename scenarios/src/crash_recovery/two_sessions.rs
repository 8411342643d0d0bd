use runcert_harness::manifest::{Door, mentions};

use super::session::{self, Turn};
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "two-sessions",
    summary: "Interleave the turns of two sessions in one project and HOME, then resume each twice.",
    needs: session::NEEDS,
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

const COMMAND: Act = Run { probe: Mode::Brief };
const FINISH: [Act; 2] = [Recall { resume: 0 }, FinishTurn];

/// One session starts last and the other ends last, so "the latest" is wrong for one in any sense.
fn story(player: &mut Player) -> Story {
    if let Some(reason) = obstacle(player) {
        return player.play(Skip { reason: reason.to_owned() }).map(drop);
    }
    player.play_all([NewTask, Prompt, COMMAND, SwitchSession, NewTask])?;
    if player.play(PromptBeside)? {
        player.play_all([COMMAND, SwitchSession, COMMAND, SwitchSession])?;
        player.play_all(FINISH.into_iter().chain([SwitchSession]).chain(FINISH))?;
    } else {
        player.play_all([SwitchSession].into_iter().chain(FINISH))?;
        player.play_all([SwitchSession, AwaitRequest { approving: false }])?;
        player.play_all([NewAgent, NewTask, Prompt, COMMAND].into_iter().chain(FINISH))?;
        player.play(SwitchSession)?;
    }
    player.play(ExpectRecovery)?;
    if player.stage().driver.stays_up() {
        // What a daemon mixes up in its memory is gone once it has been stopped.
        for _ in 0..2 {
            player.play_all([SwitchSession, NewTask, FollowUp].into_iter().chain(FINISH))?;
        }
    }
    for resume in [1, 1, 2, 2] {
        // A daemon is stopped by the session that last brought it up.
        player.play_all([Close, SwitchSession])?;
        session::resume(player, resume, Turn::Talk)?;
    }
    player.play(Recovered).map(drop)
}

fn obstacle(player: &Player) -> Option<&'static str> {
    let manifest = player.manifest();
    let goes_on = manifest.commands.follow_up.as_ref().or(manifest.commands.resume.as_ref());
    let is_named = manifest.driver == Door::Acp
        || mentions(&(goes_on, &manifest.env), &["session", "agent_id"]);
    let latest = "the manifest names no session to go on with, so it can only be the latest";
    session::lacks_follow_up(player).or((!is_named).then_some(latest))
}
