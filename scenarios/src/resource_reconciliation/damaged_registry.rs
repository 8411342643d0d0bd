use serde_json::json;

use super::prelude::*;

const OPERATION: &str = "op-damaged";

pub static SCENARIO: Scenario = super::scenario(
    "damaged-registry",
    "Damage a registry in four ways and try each verb; then restore it and reconcile.",
    story,
);

fn story(stage: &mut Stage) -> Story {
    let mut rig = Rig::open(stage);
    let things = rig.one_of_each("listed")?;
    rig.ended(OPERATION, &things)?;
    let late = rig.remote(Kind::Agent, "late");
    let requests = [
        ("register", Request::Register(rig.registration(OPERATION, &late))),
        ("release", rig.release_of(OPERATION, &things[0])?),
        ("show", show(OPERATION)),
        ("reconcile", rig.reconciliation(OPERATION)),
    ];
    let file = rig.files(OPERATION)?.registry;
    let whole = fs::read(&file)?;
    let damages: [(&str, &[u8]); 4] = [
        ("cut in half", &whole[..whole.len() / 2]),
        ("empty", b""),
        ("not text", b"\xff\xfe\0\x01"),
        ("JSON of another shape", b"42\n"),
    ];
    let text = |bytes: &[u8]| json!(bytes.escape_ascii().to_string());
    for (damage, bytes) in damages {
        for (verb, request) in &requests {
            fs::write(&file, bytes)?;
            let case = format!("`{verb}` with a registry that is {damage}");
            let command =
                rig.watch(request, None, &[(Topic::Durable, Fate::Stranger, &things)])?.command;
            rig.due(
                Topic::Durable,
                &case,
                command,
                Answer::Refusal("OPERATION_RESOURCE_REGISTRY_INVALID".into()),
            );
            let after = fs::read(&file).map(|kept| text(&kept)).unwrap_or_default();
            rig.due(
                Topic::Durable,
                &case,
                command,
                Answer::Unchanged { before: text(bytes), after },
            );
        }
    }

    // The refusals lost nothing: with the file restored, all is found and released.
    fs::write(&file, whole)?;
    rig.reconcile(OPERATION, &[(Topic::Durable, Fate::Released, &things)]).map(drop)
}
