use runcert_harness::evidence::facts::{Cause, Halt};
use serde_json::Value;

use super::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "damaged-record",
    summary: "Cut a stored record short, empty it, or raise its version, and try every verb on it.",
    needs: &[Capability::WorkspaceRecord],
    setup: Setup::USUAL,
    story,
};

type Damage = fn(&str, &str) -> Story<String>;

const DAMAGES: [(&str, Damage); 4] = [
    ("a record cut short", |text, _| Ok(text.chars().take(text.len() / 2).collect())),
    ("an empty record", |_, _| Ok(String::new())),
    ("a record of another shape", |_, _| Ok("{}\n".to_owned())),
    ("a record of a newer version", |text, pointer| {
        let mut record: Value = serde_json::from_str(text)?;
        let misfit =
            || Halt::new(Cause::Mismatch, format!("the record has no number at {pointer}"));
        let version = record.pointer_mut(pointer).ok_or_else(misfit)?;
        *version = (version.as_u64().ok_or_else(misfit)? + 1).into();
        Ok(record.to_string())
    }),
];

fn story(stage: &mut Stage) -> Story {
    for (name, damage) in DAMAGES {
        case(stage, Concern::Records, name, ONE, |rig| {
            rig.create()?;
            let record = rig.contract().and_then(|contract| contract.record.as_ref());
            let pointer = record.map(|record| record.version.clone()).unwrap_or_default();
            rig.edit_record(|text| damage(text, &pointer))?;
            for verb in [Get, Verify, Attach, Create, Cleanup, Remove] {
                rig.refuses(verb, Code::Unknown, |_| ())?;
            }
            Ok(())
        })?;
    }
    Ok(())
}
