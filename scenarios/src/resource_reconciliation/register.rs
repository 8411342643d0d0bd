use super::prelude::*;

const OPERATION: &str = "op-register";

pub static SCENARIO: Scenario = super::scenario(
    "register",
    "Register each kind, twice, padded with white space, and with identities that are not valid.",
    story,
);

fn story(stage: &mut Stage) -> Story {
    let mut rig = Rig::open(stage);
    let mut things = rig.one_of_each("first")?;
    things.push(rig.remote(Kind::Agent, "名前/with a space"));
    rig.begin(OPERATION, &[])?;
    for thing in &things {
        register(&mut rig, &format!("registering {thing}"), OPERATION, thing)?;
    }
    let listed = inventory(&things, Some(true));
    let first = rig.expect(Topic::Register, "`show`", &show(OPERATION), listed)?;

    for thing in &things {
        register(&mut rig, &format!("registering {thing} again"), OPERATION, thing)?;
        let identity = format!(" \t{}\n", thing.identity);
        let padded = Request::Register(Register { identity, ..rig.registration(OPERATION, thing) });
        let case = format!("registering {thing} with white space");
        rig.expect(Topic::Register, &case, &padded, owned(OPERATION, thing))?;
    }
    rig.expect(
        Topic::Register,
        "`show` after registering again",
        &show(OPERATION),
        Answer::SameResourcesAs(first),
    )?;

    let relative = format!("{}relative", rig.section.staging_prefix);
    let blanks = things[..5].iter().map(|thing| (thing.kind, " \t".to_owned()));
    let others = [
        (Kind::Agent, String::new()),
        (Kind::StagingFolder, format!("./{relative}")),
        (Kind::StagingFolder, relative),
    ];
    for (kind, identity) in blanks.chain(others) {
        let thing = Thing { kind, name: format!("{identity:?}"), identity };
        let request = Request::Register(rig.registration(OPERATION, &thing));
        let refusal = Answer::Refusal("OPERATION_RESOURCE_INVALID".into());
        rig.expect(Topic::Register, &format!("registering {thing}"), &request, refusal)?;
    }
    rig.expect(
        Topic::Register,
        "`show` after the refusals",
        &show(OPERATION),
        Answer::SameResourcesAs(first),
    )?;

    rig.begin("op-other", &[])?;
    register(&mut rig, "registering for another operation", "op-other", &things[0])
}

fn register(rig: &mut Rig, case: &str, operation: &str, thing: &Thing) -> Story {
    let request = Request::Register(rig.registration(operation, thing));
    rig.expect(Topic::Register, case, &request, owned(operation, thing)).map(drop)
}
