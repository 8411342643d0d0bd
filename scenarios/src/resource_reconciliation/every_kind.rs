use runcert_probe::{Mode, Shape};

use super::prelude::*;

pub static SCENARIO: Scenario = super::scenario(
    "every-kind",
    "End operations in each way, each with a resource of every kind, and reconcile.",
    story,
);

fn story(stage: &mut Stage) -> Story {
    let mut estate = Estate::open(stage);
    let endings = [
        ("op-succeeded", Status::Succeeded),
        ("op-failed", Status::Failed),
        ("op-cancelled", Status::Cancelled),
    ];
    for (operation, status) in endings {
        let things = estate.one_of_each(operation)?;
        estate.begin(operation, &things)?;
        estate.set_status(operation, status)?;
        let pass = estate.reconcile(operation, &[(Topic::Reclaimed, Fate::Released, &things)])?;
        let case = "`show` after a pass";
        let shown = estate.expect(
            Topic::Reclaimed,
            case,
            &show(operation),
            inventory(&things, Some(false)),
        )?;
        estate.due(Topic::Receipt, case, shown, Answer::StoredReceipt(Some(pass.command)));
    }

    let stubborn = [Mode::ReadStdin, Mode::Member { shape: Shape::Stubborn }];
    let awkward = [
        estate.group_of("with a member that ignores SIGTERM", &stubborn)?,
        estate.group("whose leader has exited")?,
        estate.remote(Kind::Agent, "名前/with ?#% in it"),
    ];
    estate.ended("op-awkward", &awkward)?;
    estate.kill_leader(&awkward[1])?;
    estate.reconcile("op-awkward", &[(Topic::Reclaimed, Fate::Released, &awkward)]).map(drop)
}
