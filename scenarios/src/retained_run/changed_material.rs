use super::prelude::*;

pub static SCENARIO: Scenario = scenario(
    "changed-material",
    "A start is repeated with each part of its material changed, and runs are started in an existing environment.",
    |stage| play(stage, story),
);

type Change = fn(&mut Start);

const CHANGES: [(&str, Change); 8] = [
    ("prompt", |start| start.prompt.push('!')),
    ("profile", |start| start.profile["tools"]["shell"] = json!(false)),
    ("environment value", |start| start.env.values_mut().for_each(|value| value.push('x'))),
    ("secret", |start| start.secrets.values_mut().for_each(|value| value.push('x'))),
    ("provider option", |start| start.provider_options["network"]["proxy"] = json!("none")),
    ("session id", |start| start.session_id = Some("another".to_owned())),
    ("execution id", |start| start.execution_id = Some("another".to_owned())),
    ("mode", |start| start.mode = Mode::Interactive),
];

fn story(rig: &mut Rig) -> Story {
    let (original, run) = rig.fresh_run(Mode::Headless)?;
    for (part, change) in CHANGES {
        let mut changed = original.clone();
        change(&mut changed);
        rig.ask(
            &format!("a replay with another {part}"),
            &changed,
            ExpectedReply::MaterialRefused,
        )?;
    }
    rig.ask("the replay of the original material", &original, ExpectedReply::SameRun)?;

    let environment_id = Some(run.environment_id);
    let own = Start { environment_id: environment_id.clone(), ..next_turn(&original) };
    rig.ask("a start in an environment of its own key", &own, ExpectedReply::Joins)?;
    let foreign = Start { environment_id, ..rig.material(Mode::Headless) };
    rig.ask("a start in an environment of another key", &foreign, ExpectedReply::KeyRefused)
        .map(drop)
}
