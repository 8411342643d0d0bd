use super::prelude::*;

pub static SCENARIO: Scenario = super::scenario(
    "ceiling",
    "Fill operations to their ceilings, release one resource, and raise the ceiling.",
    story,
);

fn story(stage: &mut Stage) -> Story {
    let mut rig = Rig::open(stage);
    let resources = |most| Some(Ceilings { resources: Some(most), ..Ceilings::default() });
    let sessions = |most| Some(Ceilings { provider_sessions: Some(most), ..Ceilings::default() });
    fill(&mut rig, "op-resources", Kind::Agent, 64, None, resources(65))?;
    fill(&mut rig, "op-sessions", Kind::ProviderSession, 16, None, sessions(17))?;
    fill(&mut rig, "op-few-resources", Kind::Workspace, 2, resources(2), None)?;
    fill(&mut rig, "op-few-sessions", Kind::ProviderSession, 2, sessions(2), None)?;

    let agent = rig.remote(Kind::Agent, "no-session");
    let request = Request::Register(rig.registration("op-sessions", &agent));
    let case = "registering an agent at the ceiling for provider sessions";
    rig.expect(Topic::Ceiling, case, &request, owned("op-sessions", &agent))?;

    let [given_up, still_owned] =
        ["given-up", "still-owned"].map(|id| [rig.remote(Kind::Agent, id)]);
    rig.ended("op-given-up", &[given_up.clone(), still_owned.clone()].concat())?;
    let release = rig.release_of("op-given-up", &given_up[0])?;
    rig.watch(&release, None, &[(Topic::Ceiling, Fate::Settled, &given_up)])?;
    let owed = [
        (Topic::Ceiling, Fate::Settled, &given_up[..]),
        (Topic::Reclaimed, Fate::Released, &still_owned),
    ];
    rig.reconcile("op-given-up", &owed).map(drop)
}

/// Fills an operation to the `ceiling` that `usual` sets, and goes past it with `raised`.
fn fill(
    rig: &mut Rig,
    operation: &str,
    kind: Kind,
    ceiling: u64,
    usual: Option<Ceilings>,
    raised: Option<Ceilings>,
) -> Story {
    let things: Vec<_> = (1..=ceiling + 2)
        .map(|number| rig.remote(kind, &format!("{operation}-{number}")))
        .collect();
    let (fitting, [next, last]) = things.split_last_chunk().expect("two were added");
    let register = |rig: &mut Rig, how: &str, thing: &Thing, ceilings, answer| {
        let request =
            Request::Register(Register { ceilings, ..rig.registration(operation, thing) });
        rig.expect(Topic::Ceiling, &format!("registering {thing} {how}"), &request, answer)
    };
    let exhausted = || Answer::Exhausted { count: ceiling, ceiling };

    rig.begin(operation, &[])?;
    for thing in fitting {
        register(rig, "below the ceiling", thing, usual, owned(operation, thing))?;
    }
    register(rig, "past the ceiling", next, usual, exhausted())?;
    register(rig, "again at the ceiling", &fitting[1], usual, owned(operation, &fitting[1]))?;
    rig.expect(
        Topic::Ceiling,
        "`show` after a refusal",
        &show(operation),
        inventory(fitting, Some(true)),
    )?;

    let release = rig.release_of(operation, &fitting[0])?;
    for case in ["a release", "the same release again"] {
        let released = Answer::Resource {
            operation: operation.into(),
            thing: fitting[0].clone(),
            owned: false,
        };
        rig.expect(Topic::Ceiling, case, &release, released)?;
    }
    register(rig, "in the freed place", next, usual, owned(operation, next))?;
    register(rig, "with the freed place taken", last, usual, exhausted())?;
    register(rig, "under a higher ceiling", last, raised, owned(operation, last)).map(drop)
}
