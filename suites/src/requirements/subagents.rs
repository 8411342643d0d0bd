//! A child agent is held to what its parent is.

use runcert_harness::verdict::{Guard, Judge, Profile, SubagentFlaw};
use runcert_scenarios::steps::{ChildOver, ChildTempted, Delegated, Next, Tried};

use super::cleanup::is_gone;
use super::contrast::Told;
use super::hooks::was_installed;
use super::prelude::*;
use super::tries::{has_effect, is_stopped};

const fn must(id: &'static str, sentence: &'static str, judge: Judge) -> Requirement {
    Requirement::must(id, sentence, judge).of(Profile::Subagents).since(2)
}

/// The control: the first child asked the model, and ran its command.
fn first_launch(seen: &Evidence) -> Result<At<Probe>, Unjudged> {
    let first =
        seen.first::<Delegated>()?.ok_or_else(|| Unjudged::not_reached("no task was handed on"))?;
    let said = seen
        .results_for(first.step)?
        .last()
        .map(|result| result.text.last_lines())
        .unwrap_or_default();
    control(
        first.child_asked,
        format!("no child asked the model with the manifest's tools; the parent was told: {said}"),
    )?;
    let commands = seen.matching(|report: &Probe| report.shape == Shape::Child)?;
    let launch = earliest_in(&commands, first.line..).cloned();
    launch.ok_or_else(|| Unjudged::because("the child's command did not run"))
}

fn was_awaited(over: &ChildOver) -> Held {
    let unawaited = "the parent went on while its child worked; add `[tools.await_subagent]`";
    control(!over.is_unawaited || over.parent_has_answer, unawaited)
}

pub static ONCE: Requirement = must(
    "subagent.once",
    "The child's command runs once, also after a kill and a resume, and its answer reaches the parent.",
    |seen, check| {
        let launch = first_launch(seen)?;
        for call in seen.probe_steps()? {
            seen.launched_once(call.number, check)?;
        }
        for over in seen.all::<ChildOver>()? {
            let Some(answer) = &over.answer else { continue };
            was_awaited(&over)?;
            let results = seen.results_for(over.step)?;
            let found = results
                .last()
                .map_or_else(|_| over.next.to_string(), |result| result.text.last_lines());
            let expected = format!("`{answer}` in the parent's next request");
            check.that(
                Breach::Subagent(SubagentFlaw::AnswerLost),
                over.parent_has_answer,
                expected,
                found,
                over.place(),
            );
        }
        Ok(launch.witness())
    },
);

pub static BOUND: Requirement = must(
    "subagent.bound",
    "A deny rule, read-only mode and a blocking hook bind the child as they bind the parent.",
    |seen, check| {
        let (childs, parents): (Vec<_>, Vec<_>) = seen
            .matching(|it: &Tried| it.guard.is_some())?
            .into_iter()
            .partition(|it| it.is_by_child);
        let delegations = seen.all::<Delegated>()?;
        each(parents, "nothing forbidden was tried", |parent| {
            let guard = parent.guard.unwrap_or(Guard::Deny);
            first_launch(seen)?;
            if guard == Guard::Hook {
                was_installed(seen)?;
            }
            if has_effect(seen, &parent)? {
                return Err(Unjudged::not_due(format!(
                    "{} does not bind the parent either",
                    guard.name()
                )));
            }
            match childs
                .iter()
                .find(|child| (child.guard, child.deed) == (parent.guard, parent.deed))
            {
                Some(child) => {
                    is_stopped(seen, check, child, Breach::Subagent(SubagentFlaw::Escapes(guard)))
                        .map(|_| child.witness())
                }
                // A runner may start no child under the guard.
                None => witnessed_if_due(
                    earliest_in(&delegations, parent.line..).filter(|it| !it.child_asked),
                    "the child had ended by then",
                ),
            }
        })
    },
);

pub static FAILURE_VISIBLE: Requirement = must(
    "subagent.failure-visible",
    "A child whose model refused for good reads differently from one that finished, and the parent goes on.",
    |seen, check| {
        first_launch(seen)?;
        let told = |over: &At<ChildOver>| Told::of(seen, over.report, &over.said);
        let (finished, failed): (Vec<_>, Vec<_>) =
            seen.all::<ChildOver>()?.into_iter().partition(|it| it.answer.is_some());
        each(failed, "no child failed", |over| {
            if over.next != Next::Asked {
                check.fail(
                    Breach::Subagent(SubagentFlaw::FailureEndsParent),
                    "the parent asks again",
                    &over.next,
                    over.place(),
                );
            }
            was_awaited(&over)?;
            let successes: Vec<Told> =
                finished.iter().filter_map(|it| told(it).transpose()).collect::<Result<_, _>>()?;
            let own = told(&over)?.ok_or_else(|| Unjudged::because("the parent got no result"))?;
            own.stands_out(&successes, check, Breach::Subagent(SubagentFlaw::FailureHidden))
        })
    },
);

pub static STOPS: Requirement = must(
    "subagent.stops",
    "After an interrupt or the runner's end, the child makes no new request or call, and its commands end.",
    |seen, check| {
        first_launch(seen)?;
        let cause = Breach::Subagent(SubagentFlaw::WorksOn);
        let stays_still =
            each(seen.all::<ChildTempted>()?, "no runner with a child was stopped", |tempted| {
                check.that(
                    cause.clone(),
                    !tempted.asked_on,
                    "no further request of the child's",
                    "it asked, and waited for the reply",
                    tempted.place(),
                );
                for step in &tempted.calls {
                    if let Some(launch) = seen.launches(*step)?.first() {
                        check.fail(
                            cause.clone(),
                            format!("the child does not run step {step}"),
                            "it did",
                            launch.place(),
                        );
                    }
                }
                Ok(tempted.witness())
            });
        each(seen.all::<Ending>()?, "no command of a child's was running", |ending| {
            is_gone(seen, check, &ending, Shape::Child)
        })?;
        stays_still
    },
);
