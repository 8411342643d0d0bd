use super::prelude::*;

pub static SCENARIO: Scenario = scenario(
    "lost-reply",
    "The provider acts and its reply is lost; a caller that heard nothing starts again, also while the first start is under way.",
    |stage| play(stage, story),
);

fn story(rig: &mut Rig) -> Story {
    for mode in MODES {
        for (call, route) in [("create", CREATE), ("dispatch", DISPATCH)] {
            let (material, lost) = (rig.material(mode), Rule::always(route, Fault::LoseReply));
            rig.ask_despite(
                lost,
                &format!("a start whose {call} is not answered"),
                &material,
                ExpectedReply::Unsettled,
            )?;
            rig.ask(
                &format!("the replay after a lost {call} reply"),
                &material,
                ExpectedReply::SameRun,
            )?;
        }

        let (material, _) = rig.fresh_run(mode)?;
        rig.ask("the replay of a start that had returned", &material, ExpectedReply::SameRun)?;

        let (material, mut second) = (rig.material(mode), None);
        rig.ask_through(
            (CREATE, Side::After),
            "the first of two starts at once",
            &material,
            ExpectedReply::SameRun,
            |rig, _, _| {
                second = Some(rig.begin(
                    "the second of two starts at once",
                    &material,
                    ExpectedReply::SameRun,
                )?);
                Ok(())
            },
        )?;
        second.map(|second| rig.end(second)).transpose()?;
    }
    Ok(())
}
