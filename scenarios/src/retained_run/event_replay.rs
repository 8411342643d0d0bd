use super::prelude::*;

pub static SCENARIO: Scenario = scenario(
    "event-replay",
    "Events are read from every cursor of a stream, across a connection that drops at every event and a reader that is killed.",
    |stage| play(stage, story),
);

/// More than nine, so that sequences which are compared as text go wrong.
const LINES: usize = 11;

fn story(rig: &mut Rig) -> Story {
    let (_, run) = rig.fresh_run(Mode::Headless)?;
    // The same text each time: only its place tells an event from a repeat.
    let say = |rig: &Rig, lines| {
        rig.at(&run, |run| {
            (0..lines).for_each(|_| run.emit(json!({ "type": "text", "text": "Working. " })))
        })
    };
    let after = |rig: &Rig, count: usize| -> Story<Follow> {
        let events = rig.at(&run, |run| run.snapshot().events)?;
        Ok(Follow {
            after: events[..count].last().map(|event| event.position.clone()),
            ..follow(&run)
        })
    };

    say(rig, 6)?;
    rig.ask(
        "the first events of a live run",
        &Follow { limit: Some(2), ..follow(&run) },
        ExpectedReply::Events,
    )?;
    let rest = after(rig, 2)?;
    rig.kill_at((EVENTS, Side::Within(2)), "a reader that is killed in mid-stream", &rest)?;
    rig.ask_through(
        (EVENTS, Side::After),
        "the reader that takes its place",
        &rest,
        ExpectedReply::Events,
        |rig, _, _| {
            say(rig, LINES - 6)?;
            rig.finish(&run, RunStatus::Completed)
        },
    )?;

    for count in 0..=LINES + 1 {
        rig.ask(
            &format!("the events after the first {count}"),
            &after(rig, count)?,
            ExpectedReply::Events,
        )?;
    }
    for count in 0..=LINES {
        let label = format!("a connection that drops after {count} events");
        rig.ask_despite(
            Rule::once(EVENTS, Fault::BreakAfter(count)),
            &label,
            &follow(&run),
            ExpectedReply::Events,
        )?;
    }
    let flaky = Rule::always(EVENTS, Fault::BreakAfter(3));
    rig.ask_despite(
        flaky,
        "connections that keep dropping",
        &after(rig, 1)?,
        ExpectedReply::Events,
    )?;

    let gap = Fault::lie(|event| {
        *event = if event["sequence"] == 5 { Value::Null } else { event.take() }
    });
    let wrong = [
        ("a gap on one connection", Rule::once(EVENTS, gap.clone())),
        ("a gap on every connection", Rule::always(EVENTS, gap)),
        ("the stream of another execution", Rule::always(EVENTS, another("executionId"))),
    ];
    for (label, rule) in wrong {
        rig.ask_despite(rule, label, &follow(&run), ExpectedReply::EventsOrRefusal)?;
    }

    let (_, failed) = rig.fresh_run(Mode::Headless)?;
    rig.finish(&failed, RunStatus::Failed)?;
    rig.ask("the events of a run that failed", &follow(&failed), ExpectedReply::Events).map(drop)
}
