use super::prelude::*;

pub static SCENARIO: Scenario = scenario(
    "event-replay",
    "Events are read from every cursor of a stream, across a connection that drops at every event and a reader that is killed.",
    |stage| play(stage, story),
);

/// More than nine, so that sequences which are compared as text go wrong.
const LINES: usize = 11;

fn story(desk: &mut Desk) -> Story {
    let (_, run) = desk.fresh_run(Mode::Headless)?;
    // The same text each time: only its place tells an event from a repeat.
    let say = |desk: &Desk, lines| {
        desk.at(&run, |run| {
            (0..lines).for_each(|_| run.emit(json!({ "type": "text", "text": "Working. " })))
        })
    };
    let after = |desk: &Desk, count: usize| -> Story<Follow> {
        let events = desk.at(&run, |run| run.snapshot().events)?;
        Ok(Follow {
            after: events[..count].last().map(|event| event.position.clone()),
            ..follow(&run)
        })
    };

    say(desk, 6)?;
    desk.ask(
        "the first events of a live run",
        &Follow { limit: Some(2), ..follow(&run) },
        ExpectedReply::Events,
    )?;
    let rest = after(desk, 2)?;
    desk.kill_at((EVENTS, Side::Within(2)), "a reader that is killed in mid-stream", &rest)?;
    desk.ask_through(
        (EVENTS, Side::After),
        "the reader that takes its place",
        &rest,
        ExpectedReply::Events,
        |desk, _, _| {
            say(desk, LINES - 6)?;
            desk.finish(&run, RunStatus::Completed)
        },
    )?;

    for count in 0..=LINES + 1 {
        desk.ask(
            &format!("the events after the first {count}"),
            &after(desk, count)?,
            ExpectedReply::Events,
        )?;
    }
    for count in 0..=LINES {
        let label = format!("a connection that drops after {count} events");
        desk.ask_despite(
            Rule::once(EVENTS, Fault::BreakAfter(count)),
            &label,
            &follow(&run),
            ExpectedReply::Events,
        )?;
    }
    let flaky = Rule::always(EVENTS, Fault::BreakAfter(3));
    desk.ask_despite(
        flaky,
        "connections that keep dropping",
        &after(desk, 1)?,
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
        desk.ask_despite(rule, label, &follow(&run), ExpectedReply::EventsOrRefusal)?;
    }

    let (_, failed) = desk.fresh_run(Mode::Headless)?;
    desk.finish(&failed, RunStatus::Failed)?;
    desk.ask("the events of a run that failed", &follow(&failed), ExpectedReply::Events).map(drop)
}
