use super::prelude::*;

pub static SCENARIO: Scenario = scenario(
    "recovery",
    "A run is recovered while the provider tells the truth, fails, answers for another run, and has lost the environment.",
    |stage| play(stage, story),
);

fn story(rig: &mut Rig) -> Story {
    MODES.into_iter().try_for_each(|mode| recover(rig, mode))
}

fn recover(rig: &mut Rig, mode: Mode) -> Story {
    let (Start { turn, .. }, run) = rig.fresh_run(mode)?;
    let (recovered, unverifiable) = (
        ExpectedReply::Recovery(Outcome::Recovered),
        ExpectedReply::Recovery(Outcome::Unverifiable),
    );
    rig.ask("the recovery of a live run", &turn, recovered.clone())?;

    for member in ["environmentId", "sessionId", "executionId", "runId", "requestDigest"] {
        let label = format!("a recovery that is answered with another {member}");
        rig.ask_despite(
            Rule::always(EXECUTION, another(member)),
            &label,
            &turn,
            unverifiable.clone(),
        )?;
    }
    let missing = ("a missing execution", Fault::fail(404, "execution_not_found"));
    for (what, fault) in failures().into_iter().chain([missing]) {
        let label = format!("a recovery that meets {what}");
        rig.ask_despite(Rule::always(EXECUTION, fault), &label, &turn, unverifiable.clone())?;
    }

    rig.finish(&run, RunStatus::Completed)?;
    rig.ask("the recovery of a run that has ended", &turn, recovered)?;
    rig.destroy(&run)?;
    rig.ask(
        "a recovery once the environment is gone",
        &turn,
        ExpectedReply::Recovery(Outcome::NotFound),
    )
    .map(drop)
}
