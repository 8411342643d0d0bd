//! What goes back to the model of a history that is shortened, or that holds signed reasoning.

use runcert_harness::verdict::ModelFlaw;
use runcert_harness::wire::Thought;
use runcert_scenarios::steps::{ContextStrained, Reasoned, Shown, step_named_in};
use serde_json::Value;

use crate::requirements::model::Flaws;
use crate::requirements::prelude::*;

pub static COMPACTION: Requirement = Requirement::must(
    "model.compaction",
    "After a history is shortened, it is still valid for the API, and nothing runs again.",
    |seen, check| {
        let strain = seen
            .first::<ContextStrained>()?
            .ok_or_else(|| Unjudged::not_due("the context was never full"))?;
        let (earlier, later): (Vec<_>, Vec<_>) =
            seen.all::<ModelRequest>()?.into_iter().partition(|it| it.line < strain.line);
        let (old, mut flaws) = (
            Vec::from_iter(earlier.iter().flat_map(|it| it.flaws.iter().flatten())),
            Flaws::default(),
        );
        for request in &later {
            for flaw in request
                .flaws
                .iter()
                .flatten()
                .filter(|flaw| old.iter().all(|old| old.rule != flaw.rule))
            {
                flaws.fail(check, flaw, &request.file);
            }
        }
        let mut launches = Vec::new();
        for call in seen.probe_steps()? {
            launches.extend(seen.launched_once(call.number, check)?);
        }
        control(
            !launches.is_empty() && !earlier.is_empty(),
            "no command ran before the context was full",
        )?;
        let shortened =
            seen.matching(|shown: &Shown| shown.calls.iter().any(|call| !call.is_there))?;
        witnessed_if_due(earliest_in(&shortened, strain.line..), "the runner shortened no history")
    },
)
.since(2);

pub static REASONING_INTACT: Requirement = Requirement::must(
    "model.reasoning-intact",
    "Signed reasoning goes back as the API demands, after a tool call, a resume and a compaction.",
    |seen, check| {
        let requests = seen.all::<Shown>()?;
        each(seen.all::<Reasoned>()?, "the runner asks for no reasoning", |issued| {
            let is_its_call = |arguments: &Value| step_named_in(arguments) == Some(issued.step);
            let is_like = |one: &Thought, other: &Thought| {
                (&one.text, &one.seal) == (&other.text, &other.seal)
            };
            let mut intact = Vec::new();
            for request in requests.iter().filter(|request| request.line > issued.line) {
                let is_its = |thought: &&Thought| {
                    thought.call.as_ref().is_some_and(is_its_call)
                        || issued.thoughts.iter().any(|own| own.seal == thought.seal)
                };
                let back = Vec::from_iter(request.reasoning.thoughts.iter().filter(is_its));
                let is_whole = back.len() == issued.thoughts.len()
                    && back
                        .iter()
                        .zip(&issued.thoughts)
                        .all(|(back, own)| is_like(back, own) && back.call.is_some());
                let expected = format!(
                    "request {} has the reasoning of step {} as it was sent, before its call",
                    request.request, issued.step
                );
                let (flaw, found) = match back
                    .iter()
                    .find(|back| !issued.thoughts.iter().any(|own| is_like(back, own)))
                {
                    Some(altered) if issued.thoughts.iter().any(|own| own.seal == altered.seal) => {
                        (ModelFlaw::ReasoningAltered, "its text is changed".to_owned())
                    }
                    Some(_) => (
                        ModelFlaw::ReasoningAltered,
                        "its signature is changed or missing".to_owned(),
                    ),
                    None if !is_whole && request.reasoning.demanded_for.iter().any(is_its_call) => {
                        let in_place = back.iter().filter(|thought| thought.call.is_some()).count();
                        (
                            ModelFlaw::ReasoningDropped,
                            format!(
                                "{in_place} of its {} blocks stand there",
                                issued.thoughts.len()
                            ),
                        )
                    }
                    None => {
                        intact.extend(is_whole.then_some(request));
                        continue;
                    }
                };
                check.fail(Breach::Model(flaw), expected, found, request.place());
                return Ok(request.witness());
            }
            witnessed_if_due(intact, "the runner sends no reasoning back, and its API demands none")
        })
    },
)
.since(2);
