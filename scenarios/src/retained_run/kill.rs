use super::prelude::*;

pub static HEADLESS: Scenario = scenario(
    "kill-headless",
    "A start is killed on each side of each effect at the provider, then recovered and replayed.",
    |stage| play(stage, |desk| story(desk, Mode::Headless)),
);

pub static INTERACTIVE: Scenario = scenario(
    "kill-interactive",
    "The start of a run on a pty is killed on each side of each effect, then recovered and replayed.",
    |stage| play(stage, |desk| story(desk, Mode::Interactive)),
);

fn story(desk: &mut Desk, mode: Mode) -> Story {
    let kills = [
        ("before the create", (CREATE, Side::Before), Some(Outcome::Unverifiable)),
        ("after the create", (CREATE, Side::After), Some(Outcome::Unverifiable)),
        ("before the dispatch", (DISPATCH, Side::Before), Some(Outcome::Unverifiable)),
        ("after the dispatch", (DISPATCH, Side::After), Some(Outcome::Recovered)),
        // A recovery may finish the admission, and then the replay is not put to the test.
        ("after the dispatch, with no recovery", (DISPATCH, Side::After), None),
    ];
    for (when, point, outcome) in kills {
        let material = desk.material(mode);
        desk.kill_at(point, &format!("a start that is killed {when}"), &material)?;
        if let Some(outcome) = outcome {
            desk.ask(
                &format!("the recovery from a kill {when}"),
                &material.turn,
                ExpectedReply::Recovery(outcome),
            )?;
        }
        let changed = Start { prompt: "Do something else".to_owned(), ..material.clone() };
        desk.ask(
            &format!("another prompt after a kill {when}"),
            &changed,
            ExpectedReply::MaterialRefused,
        )?;
        desk.ask(&format!("the replay after a kill {when}"), &material, ExpectedReply::SameRun)?;
        let label = format!("the recovery of the replay after a kill {when}");
        desk.ask(&label, &material.turn, ExpectedReply::Recovery(Outcome::Recovered))?;
    }
    Ok(())
}
