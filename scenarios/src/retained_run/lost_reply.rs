use super::prelude::*;

pub static SCENARIO: Scenario = scenario(
    "lost-reply",
    "The provider acts and its reply is lost; a caller that heard nothing starts again, also while the first start is under way.",
    |stage| play(stage, story),
);

fn story(desk: &mut Desk) -> Story {
    for mode in MODES {
        for (call, route) in [("create", CREATE), ("dispatch", DISPATCH)] {
            let (material, lost) = (desk.material(mode), Rule::always(route, Fault::LoseReply));
            desk.ask_despite(
                lost,
                &format!("a start whose {call} is not answered"),
                &material,
                ExpectedReply::Unsettled,
            )?;
            desk.ask(
                &format!("the replay after a lost {call} reply"),
                &material,
                ExpectedReply::SameRun,
            )?;
        }

        let (material, _) = desk.fresh_run(mode)?;
        desk.ask("the replay of a start that had returned", &material, ExpectedReply::SameRun)?;

        let (material, mut second) = (desk.material(mode), None);
        desk.ask_through(
            (CREATE, Side::After),
            "the first of two starts at once",
            &material,
            ExpectedReply::SameRun,
            |desk, _, _| {
                second = Some(desk.begin(
                    "the second of two starts at once",
                    &material,
                    ExpectedReply::SameRun,
                )?);
                Ok(())
            },
        )?;
        second.map(|second| desk.end(second)).transpose()?;
    }
    Ok(())
}
