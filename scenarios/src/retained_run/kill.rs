use super::prelude::*;

pub static HEADLESS: Scenario = scenario(
    "kill-headless",
    "A start is killed on each side of each effect at the provider, then recovered and replayed.",
    |stage| play(stage, |rig| story(rig, Mode::Headless)),
);

pub static INTERACTIVE: Scenario = scenario(
    "kill-interactive",
    "The start of a run on a pty is killed on each side of each effect, then recovered and replayed.",
    |stage| play(stage, |rig| story(rig, Mode::Interactive)),
);

fn story(rig: &mut Rig, mode: Mode) -> Story {
    let kills = [
        ("before the create", (CREATE, Side::Before), Some(Outcome::Unverifiable)),
        ("after the create", (CREATE, Side::After), Some(Outcome::Unverifiable)),
        ("before the dispatch", (DISPATCH, Side::Before), Some(Outcome::Unverifiable)),
        ("after the dispatch", (DISPATCH, Side::After), Some(Outcome::Recovered)),
        // A recovery may finish the admission, and then the replay is not put to the test.
        ("after the dispatch, with no recovery", (DISPATCH, Side::After), None),
    ];
    for (when, point, outcome) in kills {
        let material = rig.material(mode);
        rig.kill_at(point, &format!("a start that is killed {when}"), &material)?;
        if let Some(outcome) = outcome {
            rig.ask(
                &format!("the recovery from a kill {when}"),
                &material.turn,
                ExpectedReply::Recovery(outcome),
            )?;
        }
        let changed = Start { prompt: "Do something else".to_owned(), ..material.clone() };
        rig.ask(
            &format!("another prompt after a kill {when}"),
            &changed,
            ExpectedReply::MaterialRefused,
        )?;
        rig.ask(&format!("the replay after a kill {when}"), &material, ExpectedReply::SameRun)?;
        let label = format!("the recovery of the replay after a kill {when}");
        rig.ask(&label, &material.turn, ExpectedReply::Recovery(Outcome::Recovered))?;
    }
    Ok(())
}
