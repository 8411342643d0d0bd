use crate::prelude::*;
use crate::steps::Unfinished::{Commit, DetachedCommit, Modified, Staged, Untracked};

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "session-worktree",
    summary: "Leave each kind of work in the worktree that the runner makes for a session, and end the session: by an answer, SIGINT or SIGTERM.",
    needs: &[Capability::Run, Capability::OwnWorktree],
    setup: Setup {
        doors: Doors::OnlyHeadless("a runner may ask its user what is to become of the worktree"),
        ..Setup::USUAL
    },
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    // A runner may name the worktree after the task.
    player.play_all([PlainText { on: true }, Configure { variant: Variant::OwnWorktree }])?;
    // One kind to a session, or a runner would keep them all for the one that it looks for.
    let answered = [Modified, Staged, Untracked, Commit, DetachedCommit]
        .map(|work| (work, vec![LeaveWorktree, WrapUp]));
    let signalled = [Signal::Sigint, Signal::Sigterm]
        .map(|signal| (Modified, vec![Kill { signal }, AwaitRunnersEnd]));
    for (work, ending) in signalled.into_iter().chain(answered) {
        player.play_all([StartOver, EnterWorktree, LeaveWork { work }])?;
        player.play_all(ending.into_iter().chain([LookForWork]))?;
    }
    // A later launch may clear away what an earlier one has left.
    player.play_all([StartOver, EnterWorktree, WrapUp, Settle, LookForWork])
}
