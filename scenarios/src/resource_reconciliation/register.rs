use super::prelude::*;

const OPERATION: &str = "op-register";

pub static SCENARIO: Scenario = super::scenario(
    "register",
    "Register each kind, twice, padded with white space, and with identities that are not valid.",
    story,
);

fn story(stage: &mut Stage) -> Story {
    let mut estate = Estate::open(stage);
    let mut things = estate.one_of_each("first")?;
    things.push(estate.remote(Kind::Agent, "名前/with a space"));
    estate.begin(OPERATION, &[])?;
    for thing in &things {
        register(&mut estate, &format!("registering {thing}"), OPERATION, thing)?;
    }
    let listed = inventory(&things, Some(true));
    let first = estate.expect(Topic::Register, "`show`", &show(OPERATION), listed)?;

    for thing in &things {
        register(&mut estate, &format!("registering {thing} again"), OPERATION, thing)?;
        let identity = format!(" \t{}\n", thing.identity);
        let padded =
            Request::Register(Register { identity, ..estate.registration(OPERATION, thing) });
        let case = format!("registering {thing} with white space");
        estate.expect(Topic::Register, &case, &padded, owned(OPERATION, thing))?;
    }
    estate.expect(
        Topic::Register,
        "`show` after registering again",
        &show(OPERATION),
        Answer::SameResourcesAs(first),
    )?;

    let relative = format!("{}relative", estate.section.staging_prefix);
    let blanks = things[..5].iter().map(|thing| (thing.kind, " \t".to_owned()));
    let others = [
        (Kind::Agent, String::new()),
        (Kind::StagingFolder, format!("./{relative}")),
        (Kind::StagingFolder, relative),
    ];
    for (kind, identity) in blanks.chain(others) {
        let thing = Thing { kind, name: format!("{identity:?}"), identity };
        let request = Request::Register(estate.registration(OPERATION, &thing));
        let refusal = Answer::Refusal("OPERATION_RESOURCE_INVALID".into());
        estate.expect(Topic::Register, &format!("registering {thing}"), &request, refusal)?;
    }
    estate.expect(
        Topic::Register,
        "`show` after the refusals",
        &show(OPERATION),
        Answer::SameResourcesAs(first),
    )?;

    estate.begin("op-other", &[])?;
    register(&mut estate, "registering for another operation", "op-other", &things[0])
}

fn register(estate: &mut Estate, case: &str, operation: &str, thing: &Thing) -> Story {
    let request = Request::Register(estate.registration(operation, thing));
    estate.expect(Topic::Register, case, &request, owned(operation, thing)).map(drop)
}
