//! Work in the worktree that a runner makes for a session.

use runcert_scenarios::steps::{WorkLeft, WorkSought};

use crate::requirements::prelude::*;

pub fn keep_work(seen: &Evidence, check: &mut Checks) -> Judged {
    let looks = seen.all::<WorkSought>()?;
    each(seen.all::<WorkLeft>()?, "no work was left in a worktree", |left| {
        control(left.found.is_some(), "the work could not be found when it had just been left")?;
        let mut own = looks.iter().filter(|look| look.piece == left.piece);
        let lost = own.clone().find(|look| look.found.is_none());
        let look = lost.or_else(|| own.next_back());
        let look = look.ok_or_else(|| Unjudged::not_reached("the work was not looked for"))?;
        let work = left.work.name();
        check.that(
            Breach::WorktreeWorkLost(work),
            look.found.is_some(),
            format!("{work} in {} is kept", left.worktree.display()),
            "it is nowhere that its owner would look",
            look.place(),
        );
        Ok(look.witness())
    })
}
