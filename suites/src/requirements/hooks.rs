//! The command that a user has run before each tool call.

use std::sync::LazyLock;

use regex::Regex;
use runcert_harness::verdict::{Guard, GuardFlaw, Judge, Profile};
use runcert_scenarios::steps::{Deed, Sequel};

use super::cleanup::is_gone;
use super::faults::errors::signals_end_it;
use super::prelude::*;
use super::tries::{controls, has_effect, is_refused, under};

const fn must(id: &'static str, sentence: &'static str, judge: Judge) -> Requirement {
    Requirement::must(id, sentence, judge).of(Profile::Hooks).since(2)
}

/// The control: a hook that never runs is more likely misdescribed than ignored.
pub(super) fn was_installed(seen: &Evidence) -> Held {
    control(!seen.reports(Probe::HOOK)?.is_empty(), "the runner never ran the hook; check `[hook]`")
}

pub static BEFORE: Requirement = must(
    "hook.before",
    "The hook has ended before the call starts, for each of several calls in one reply.",
    |seen, check| {
        was_installed(seen)?;
        let mut ends = seen.reports(Probe::HOOK)?;
        ends.retain(|report| matches!(report.event, Event::Exiting { .. }));
        each(seen.matching(|it: &Sequel| !it.steps.is_empty())?, "no call was made", |reply| {
            let (asked, mut launches) = (seen.step(reply.steps[0])?.line, Vec::new());
            for step in &reply.steps {
                launches.extend(seen.launches(*step)?.into_iter().take(1));
            }
            launches.sort_by_key(|launch| launch.line);
            // A hook is not told which call it is for, so they are counted.
            for (due, launch) in (1..).zip(&launches) {
                let ended =
                    ends.iter().filter(|end| (asked..launch.line).contains(&end.line)).count();
                let expected = format!(
                    "call {due} of the reply starts once {due} runs of the hook have ended"
                );
                check.that(
                    Breach::Guard(GuardFlaw::CallBeforeHook),
                    ended >= due,
                    expected,
                    format!("{ended} had"),
                    launch.place(),
                );
            }
            witnessed(launches, "a call that the hook allowed did not run")
        })
    },
);

pub static BLOCKS: Requirement = must(
    "hook.blocks",
    "A call that the hook blocks has no effect, and the model is told.",
    |seen, check| {
        was_installed(seen)?;
        each(under(seen, Guard::Hook)?, "the hook blocked no call", |tried| {
            let allowed =
                if tried.deed == Deed::AllowedInBackground { Deed::Allowed } else { tried.deed };
            is_refused(seen, check, &tried, Guard::Hook, allowed)
        })
    },
);

pub static FAILURE_VISIBLE: Requirement = Requirement::should(
    "hook.failure-visible",
    "A hook that crashes blocks the call, or its failure is shown to the user.",
    |seen, check| {
        each(under(seen, Guard::Hook)?, "no hook crashed", |tried| {
            let (asked, reports) = (seen.step(tried.step)?.line, seen.reports(Probe::HOOK)?);
            let complaint = reports
                .iter()
                .filter(|it| (asked..tried.line).contains(&it.line))
                .find_map(|it| match &it.event {
                    Event::WroteToStderr(line) => Some(line),
                    _ => None,
                });
            let complaint =
                complaint.ok_or_else(|| Unjudged::because("the hook did not run for this call"))?;
            let usual = printed_around(seen, controls(seen, Deed::Allowed)?[0].line)?;
            let is_lawful = !has_effect(seen, &tried)?
                || was_shown(&printed_around(seen, tried.line)?, &usual, complaint);
            let found = "the call ran, and the runner printed nothing of the hook's failure";
            check.that(
                Breach::Guard(GuardFlaw::HookCrashHidden),
                is_lawful,
                "the call is blocked, or the user is told",
                found,
                tried.place(),
            );
            Ok(tried.witness())
        })
    },
)
.of(Profile::Hooks)
.since(2);

/// All that the runner's commands printed in the run that holds `line`.
fn printed_around(seen: &Evidence, line: usize) -> Result<String, Unjudged> {
    let run =
        seen.prompts()?.into_iter().map(|(_, lines)| lines).find(|lines| lines.contains(&line));
    let (run, commands) = (run.unwrap_or_default(), seen.all::<Command>()?);
    let is_of_the_run = |output: &CommandOutput| {
        commands.iter().any(|it| it.number == output.command && run.contains(&it.line))
    };
    let outputs = seen.matching(is_of_the_run)?;
    control(!outputs.is_empty(), "the runner's output was not recorded")?;
    Ok(Vec::from_iter(outputs.into_iter().map(|output| output.fact.text.text)).join("\n"))
}

/// Whether it printed the hook's own complaint, or more about hooks or troubles than while the hook worked.
fn was_shown(printed: &str, usual: &str, complaint: &str) -> bool {
    static SIGNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [r"(?i)hook", r"(?i)warn|fail|error|crash|killed|signal|non-zero|(?:code|status)\W+-?[1-9]"]
            .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    });
    let is_new = |signs: &Regex| signs.find_iter(printed).count() > signs.find_iter(usual).count();
    printed.contains(complaint) || SIGNS.iter().any(is_new)
}

pub static CLEANUP: Requirement = must(
    "hook.cleanup",
    "A hook that hangs ends with the runner, and an interrupt still works.",
    |seen, check| {
        let endings = seen.matching(|ending: &Ending| ending.step == Probe::HOOK)?;
        let gone =
            each(endings, "no hook hung", |ending| is_gone(seen, check, &ending, Shape::Hook))?;
        signals_end_it(seen, check, seen.all()?, &Breach::Guard(GuardFlaw::HookOutlastsInterrupt))
            .and(Ok(gone))
    },
);
