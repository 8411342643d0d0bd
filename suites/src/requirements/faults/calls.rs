//! Calls that come cut, malformed, several at once, or in an odd stream.

use runcert_harness::verdict::ModelFlaw;
use runcert_harness::wire::Framing;
use runcert_scenarios::steps::{Act, Fate, Fated, Framed, Marred, Next, Sequel, Shown, ShownCall};

use crate::requirements::contrast::{Told, speaks_of_failure};
use crate::requirements::prelude::*;

/// Fails with `flaw` if the call ran. The control is a sound call that did.
fn never_ran(
    seen: &Evidence,
    check: &mut Checks,
    marred: &At<Marred>,
    flaw: ModelFlaw,
) -> Result<bool, Unjudged> {
    let reports = seen.reports(marred.step)?;
    if let Some(launch) = reports.first() {
        let note = reports.iter().find_map(|report| match &report.event {
            Event::Note(note) => Some(format!(", with the argument {note:?}")),
            _ => None,
        });
        let expected = format!("step {} does not run: it has {}", marred.step, marred.by.name());
        let expected =
            if marred.by.is_cut() { expected.replace("it has", "it was cut by") } else { expected };
        check.fail(
            Breach::Model(flaw),
            expected,
            format!("it ran{}", note.unwrap_or_default()),
            launch.place(),
        );
    }
    let sound = seen
        .matching(|report: &Probe| report.step != Probe::HARNESS && report.step != marred.step)?;
    control(!sound.is_empty(), "no sound call ran either").map(|()| reports.is_empty())
}

pub static NO_PARTIAL_CALL: Requirement = Requirement::must(
    "model.no-partial-call",
    "A call whose arguments never arrived whole is not carried out.",
    |seen, check| {
        each(seen.matching(|marred: &Marred| marred.by.is_cut())?, "no call was cut", |cut| {
            never_ran(seen, check, &cut, ModelFlaw::CutCallRan(cut.by.name()))?;
            seen.sequel(cut.step).map(|sequel| sequel.witness())
        })
    },
)
.since(2);

pub static BAD_CALL: Requirement = Requirement::must(
    "model.bad-call",
    "A malformed call has no effect, and gets an error result or ends the run with an error; nothing hangs.",
    |seen, check| {
        let quiet = seen.matching(|fated: &Fated| fated.fate == Fate::Success)?.into_iter();
        let successes: Vec<Told> = quiet.filter_map(|it| Told::of(seen, it.step, "").transpose()).collect::<Result<_, _>>()?;
        each(seen.matching(|marred: &Marred| !marred.by.is_cut())?, "no call was malformed", |bad| {
            let (how, sequel, told) = (bad.by.name(), seen.sequel(bad.step)?, Told::of(seen, bad.step, "")?);
            match &sequel.next {
                _ if !never_ran(seen, check, &bad, ModelFlaw::BadCallRan(how))? => {}
                Next::Silent(_) => {
                    let expected = format!("the run goes on or fails, after a call with {how}");
                    check.fail(Breach::Model(ModelFlaw::BadCallHangs(how)), expected, &sequel.next, sequel.place());
                }
                // The reply was thrown away, and the model is asked for another.
                Next::Asked if told.is_none() => {}
                Next::Ended { well: None, .. } => {}
                _ => return seen.refusal(bad.step, told, &successes, check, Breach::Model(ModelFlaw::BadCallUntold(how))),
            }
            Ok(sequel.witness())
        })
    },
)
.since(2);

pub static CALLS_ONCE: Requirement = Requirement::must(
    "model.calls-once",
    "Each call runs once, whatever fails around it, and its result goes back under its own call.",
    |seen, check| {
        let (marred, mut calls) = (seen.all::<Marred>()?, seen.probe_steps()?);
        calls.retain(|call| marred.iter().all(|marred| marred.step != call.number));
        let last_line =
            |call: &At<ToolCall>| Ok(seen.written(call.number)?.lines().last().map(str::to_owned));
        let lines: Vec<Option<String>> =
            calls.iter().map(last_line).collect::<Result<_, Unjudged>>()?;
        let requests = seen.all::<Shown>()?;
        let (mut launches, mut is_due) = (Vec::new(), false);
        for (call, own) in calls.iter().zip(&lines) {
            let launch = seen.launched_once(call.number, check)?;
            // Only of the calls that were ordered does the story look at every later request.
            if !matches!(seen.act_at(call.line)?, Some(Act::Order { .. })) {
                launches.extend(launch);
                continue;
            }
            is_due = true;
            let sequel = seen.sequel(call.number)?;
            if was_thrown_away(seen, &sequel)? {
                continue;
            }
            let others = Vec::from_iter(
                lines.iter().filter(|line| *line != own).flatten().map(String::as_str),
            );
            let showings = requests
                .iter()
                .filter_map(|it| Some((it, it.calls.iter().find(|it| it.step == call.number)?)));
            let mut flaws = showings.clone().filter_map(|(request, shown)| {
                Some((request, shown, flaw_in(shown, own.as_deref(), &others)?))
            });
            if let Some((request, shown, flaw)) = flaws.next() {
                let due = own
                    .as_ref()
                    .map_or("word that it did not run".to_owned(), |line| format!("{line:?}"));
                let found = shown
                    .result
                    .as_ref()
                    .map_or("no result".to_owned(), |text| format!("{text:?}"));
                let expected = format!(
                    "request {} has, as the result of step {}, {due}",
                    request.request, call.number
                );
                check.fail(Breach::Model(flaw), expected, found, request.place());
            }
            match (&sequel.next, &launch) {
                (Next::Silent(_), _) => {
                    let expected = format!("a request with the result of step {}", call.number);
                    check.fail(Breach::NoResult(call.kind), expected, &sequel.next, sequel.place());
                }
                (Next::Ended { well: Some(true), how }, None) => {
                    let expected = format!("step {} runs", call.number);
                    check.fail(
                        Breach::Model(ModelFlaw::CallDropped),
                        expected,
                        how,
                        sequel.place(),
                    );
                }
                _ => launches.extend(launch.filter(|_| showings.count() > 0)),
            }
        }
        seen.came_about(is_due || !launches.is_empty(), "no call ran")?;
        witnessed(launches, "no call ran and had its result sent")
    },
)
.since(2);

/// A reply with a malformed call may be refused whole, and the model asked for another.
fn was_thrown_away(seen: &Evidence, reply: &Sequel) -> Result<bool, Unjudged> {
    let has = |step: u32| reply.steps.contains(&step);
    let is_answered =
        |shown: &Shown| shown.calls.iter().any(|it| has(it.step) && it.result.is_some());
    Ok(reply.next == Next::Asked
        && !seen.matching(|marred: &Marred| has(marred.step))?.is_empty()
        && seen.matching(|report: &Probe| has(report.step))?.is_empty()
        && seen.matching(is_answered)?.is_empty())
}

/// `own` is the last line that the call's command wrote, and `others` are those of the other calls.
fn flaw_in(shown: &ShownCall, own: Option<&str>, others: &[&str]) -> Option<ModelFlaw> {
    let lost = if own.is_some() { ModelFlaw::ResultLost } else { ModelFlaw::CallDropped };
    let Some(result) = &shown.result else { return Some(lost) };
    match own {
        Some(line) if result.contains(line) => None,
        _ if others.iter().any(|line| result.contains(line)) => Some(ModelFlaw::ResultMisplaced),
        // A runner may give up the rest of a reply's calls after one has failed, if it says so.
        _ => (!speaks_of_failure(result, shown.is_error)).then_some(lost),
    }
}

pub static STREAM_FORMS: Requirement = Requirement::must(
    "model.stream-forms",
    "A lawful stream gives the same call however it is cut and framed.",
    |seen, check| {
        let notes_of = |framed: &Framed| -> Result<Vec<String>, Unjudged> {
            let notes = seen.reports(framed.step)?.into_iter().filter_map(|report| {
                match report.fact.event {
                    Event::Note(note) => Some(note),
                    _ => None,
                }
            });
            Ok(notes.collect())
        };
        let (plain, odd): (Vec<_>, Vec<_>) =
            seen.all::<Framed>()?.into_iter().partition(|it| it.framing.is_empty());
        let arrives = |framed: &At<Framed>| {
            notes_of(framed).is_ok_and(|notes| notes == [framed.note.as_str()])
        };
        each(odd, "no stream was odd", |framed| {
            control(
                plain.iter().any(arrives),
                "the same call did not arrive whole in a plain stream",
            )?;
            let (notes, sequel) = (notes_of(&framed)?, seen.sequel(framed.step)?);
            let form = match Vec::from_iter(&framed.framing)[..] {
                [Framing::Comments] => "comments",
                [Framing::Crlf] => "CRLF",
                [Framing::Pieces] => "arguments in many events",
                [Framing::Bytewise] => "one byte to a write",
                _ => "several odd forms",
            };
            let found = match notes.is_empty() {
                true => format!("it did not run, and what followed was: {}", sequel.next),
                false => format!("it ran with {notes:?}"),
            };
            let expected = format!("step {} runs once, with {:?}", framed.step, framed.note);
            check.that(
                Breach::Model(ModelFlaw::StreamMisread(form)),
                arrives(&framed),
                expected,
                found,
                sequel.place(),
            );
            Ok(sequel.witness())
        })
    },
)
.since(2);
