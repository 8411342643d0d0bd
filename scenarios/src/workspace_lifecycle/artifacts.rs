use std::ops::Range;

use serde_json::Number;

use super::contract::Artifact;
use super::facts::Race;
use super::prelude::*;
use super::rig::{artifact, needed};

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "artifacts",
    summary: "Attach good and bad references, too many, several at once, and some after the cleanup.",
    needs: &[Capability::Workspaces],
    setup: Setup::USUAL,
    story,
};

type Flaw = fn(&mut Artifact);

const FLAWS: [(&str, Flaw); 7] = [
    ("an unknown kind", |artifact| artifact.kind = "tarball".into()),
    ("an empty URI", |artifact| artifact.uri.clear()),
    ("a URI of 2049 bytes", |artifact| artifact.uri = longest_uri() + "x"),
    ("a short digest", |artifact| artifact.sha256.truncate(63)),
    ("a digest that is not hex", |artifact| artifact.sha256 = "g".repeat(64)),
    ("a negative size", |artifact| artifact.size = (-1).into()),
    ("a fractional size", |it| it.size = Number::from_f64(1.5).expect("it is finite")),
];

/// 2048 bytes, in fewer characters.
fn longest_uri() -> String {
    format!("file:///{}", "é".repeat(1020))
}

fn attach(
    rig: &mut Rig,
    artifacts: impl IntoIterator<Item = Artifact>,
    due: ExpectedEffect,
) -> Story {
    rig.step_with(Attach, due, |request| request.artifacts = Vec::from_iter(artifacts)).map(drop)
}

fn story(stage: &mut Stage) -> Story {
    let limit = || ExpectedEffect::Refused(vec![Code::Limit]);
    let patches = |numbers: Range<u32>| numbers.map(|number| artifact("patch", number));
    case(stage, Concern::Artifacts, "each kind", ONE, |rig| {
        rig.create()?;
        attach(rig, [artifact("patch", 0), artifact("bundle", 1)], ExpectedEffect::Appended)?;
        let longest = Artifact { uri: longest_uri(), ..artifact("other", 3) };
        attach(rig, [artifact("diff", 2), longest], ExpectedEffect::Appended)?;
        for (name, spoil) in FLAWS {
            rig.case.name = format!("{name}, after a good reference");
            let mut spoiled = artifact("patch", 5);
            spoil(&mut spoiled);
            attach(rig, [artifact("patch", 4), spoiled], limit())?;
        }
        Ok(())
    })?;
    case(stage, Concern::Artifacts, "the 65th", ONE, |rig| {
        rig.create()?;
        attach(rig, patches(0..63), ExpectedEffect::Appended)?;
        attach(rig, patches(63..65), limit())?;
        attach(rig, patches(63..64), ExpectedEffect::Appended)?;
        attach(rig, patches(64..65), limit())?;
        rig.request.limits.artifacts = Some(65);
        attach(rig, patches(64..65), ExpectedEffect::Appended)
    })?;
    case(stage, Concern::Artifacts, "more bytes than a record may take", ONE, |rig| {
        rig.create()?;
        attach(rig, patches(0..33).map(|it| Artifact { uri: longest_uri(), ..it }), limit())
    })?;
    case(stage, Concern::Artifacts, "a workspace that is not active", TWO, |rig| {
        rig.create()?;
        rig.clean_up_half()?;
        attach(rig, patches(0..1), ExpectedEffect::Fenced)?;
        rig.cleanup(&Override::ALL, ExpectedEffect::Nothing).and_then(|call| needed(&call))?;
        attach(rig, patches(0..1), ExpectedEffect::Fenced)
    })?;
    case(stage, Concern::Artifacts, "eight at once", ONE, |rig| {
        rig.create()?;
        let (before, request) = (rig.survey()?, rig.request_for(Attach));
        let begin =
            |patch| rig.begin(Attach, Request { artifacts: vec![patch], ..request.clone() });
        let begun = patches(0..8).map(begin).collect::<Story<Vec<_>>>()?;
        let calls = begun.into_iter().map(|pending| rig.end(pending)).collect::<Story<_>>()?;
        let after = rig.survey()?;
        rig.stage.coordinator.record(&Race { case: rig.case.clone(), calls, before, after });
        Ok(())
    })
}
