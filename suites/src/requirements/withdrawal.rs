//! What must follow when the user interrupts or goes away, in an editor or at a terminal.

use runcert_harness::verdict::DoorFlaw;
use runcert_scenarios::steps::Withdrawn;

use super::cleanup::is_gone;
use super::prelude::*;

/// Judges each time that the user did this: no call starts, and the command's tree ends. `own`
/// judges the rest.
pub(super) fn each_withdrawal(
    seen: &Evidence,
    check: &mut Checks,
    by: EndedBy,
    own: impl Fn(&mut Checks, &At<Signalled>, &At<Withdrawn>) -> Held,
) -> Judged {
    let (stops, endings) = (seen.all::<Withdrawn>()?, seen.matching(|it: &Ending| it.by == by)?);
    let launches = seen.matching(|report: &Probe| {
        matches!(report.event, Event::Launched { shape: Shape::Child, .. })
    })?;
    let all = seen.matching(|sent: &Signalled| sent.instead == Some(by))?;
    let stopped = each(all, &format!("the story did not come to {by}"), |sent| {
        let stop = earliest_in(&stops, sent.line..);
        let stop =
            stop.ok_or_else(|| Unjudged::not_reached("the runner's stop was not awaited"))?;
        // The calls that were made by then are the user's no more, however late one starts.
        for launch in launches.iter().filter(|launch| launch.line > sent.line) {
            let is_withdrawn = seen.step(launch.step)?.line < stop.line;
            let (expected, observed) =
                (format!("no call starts after {by}"), format!("step {} did", launch.step));
            check.that(
                Breach::Door(DoorFlaw::CallAfter(by)),
                !is_withdrawn,
                expected,
                observed,
                launch.place(),
            );
        }
        own(check, &sent, stop).map(|()| stop.witness())
    });
    for ending in &endings {
        for shape in [Shape::Child, Shape::Grandchild, Shape::Stubborn] {
            is_gone(seen, check, ending, shape)?;
        }
    }
    seen.came_about(!launches.is_empty(), "no command was ever seen to start").and(stopped)
}

pub(super) fn runner_ends(check: &mut Checks, by: EndedBy, stop: &At<Withdrawn>) -> Held {
    let (cause, expected) = (
        DoorFlaw::RunnerOutlives(by),
        format!("the runner ends within the grace period after {by}"),
    );
    check.that(
        Breach::Door(cause),
        stop.runner_is_gone,
        expected,
        "it was still there",
        stop.place(),
    );
    Ok(())
}

/// The turn ends, the runner stays, and it takes the prompt that follows up to a command's result.
pub(super) fn next_prompt_works(
    seen: &Evidence,
    check: &mut Checks,
    by: EndedBy,
    stop: &At<Withdrawn>,
) -> Held {
    let (fails, expected) =
        (Breach::Door(DoorFlaw::NextPromptFails(by)), format!("a further prompt works after {by}"));
    let Some(turn) = &stop.turn else {
        let (cause, expected) = (
            DoorFlaw::TurnOutlives(by),
            format!("the turn ends within the grace period after {by}"),
        );
        check.fail(Breach::Door(cause), expected, "it went on", stop.place());
        return Ok(());
    };
    if stop.runner_is_gone {
        check.fail(fails, expected, turn, stop.place());
        return Ok(());
    }
    let (results, halts) = (seen.all::<ToolResult>()?, seen.all::<Halt>()?);
    match (earliest_in(&results, stop.line..), earliest_in(&halts, stop.line..)) {
        (Some(result), _) => {
            let has_run = !seen.launches(result.step)?.is_empty();
            let observed = format!("its command did not run: {}", result.text.last_lines());
            check.that(fails, has_run, expected, observed, result.place());
        }
        (None, Some(halt)) if matches!(halt.cause, Cause::RunnerEnded | Cause::Deadline) => {
            check.fail(fails, expected, &halt.message, halt.place())
        }
        _ => return Err(Unjudged::not_reached("no further prompt was given")),
    }
    Ok(())
}
