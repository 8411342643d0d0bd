use runcert_probe::{Mode, Shape};

use super::prelude::*;

pub static SCENARIO: Scenario = super::scenario(
    "every-kind",
    "End operations in each way, each with a resource of every kind, and reconcile.",
    story,
);

fn story(stage: &mut Stage) -> Story {
    let mut rig = Rig::open(stage);
    let endings = [
        ("op-succeeded", Status::Succeeded),
        ("op-failed", Status::Failed),
        ("op-cancelled", Status::Cancelled),
    ];
    for (operation, status) in endings {
        let things = rig.one_of_each(operation)?;
        rig.begin(operation, &things)?;
        rig.set_status(operation, status)?;
        let pass = rig.reconcile(operation, &[(Topic::Reclaimed, Fate::Released, &things)])?;
        let case = "`show` after a pass";
        let shown =
            rig.expect(Topic::Reclaimed, case, &show(operation), inventory(&things, Some(false)))?;
        rig.due(Topic::Receipt, case, shown, Answer::StoredReceipt(Some(pass.command)));
    }

    let stubborn = [Mode::ReadStdin, Mode::Member { shape: Shape::Stubborn }];
    let awkward = [
        rig.group_of("with a member that ignores SIGTERM", &stubborn)?,
        rig.group("whose leader has exited")?,
        rig.remote(Kind::Agent, "名前/with ?#% in it"),
    ];
    rig.ended("op-awkward", &awkward)?;
    rig.kill_leader(&awkward[1])?;
    rig.reconcile("op-awkward", &[(Topic::Reclaimed, Fate::Released, &awkward)]).map(drop)
}
