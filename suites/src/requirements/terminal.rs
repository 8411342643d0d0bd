//! What a runner does to the terminal that a person uses it at.

use std::collections::BTreeSet;

use runcert_harness::verdict::{DoorFlaw, Judge, Profile};
use runcert_scenarios::steps::{Act, SequencesSaid, StepBegan};

use super::prelude::*;
use super::withdrawal::{each_withdrawal, next_prompt_works, runner_ends};

const fn must(id: &'static str, sentence: &'static str, judge: Judge) -> Requirement {
    Requirement::must(id, sentence, judge).of(Profile::Terminal).since(2)
}

pub static INTERRUPT: Requirement = must(
    "terminal.interrupt",
    "The interrupt key ends the turn and the running command's tree, no new call starts, and the next prompt works.",
    |seen, check| {
        let by = EndedBy::InterruptKey;
        each_withdrawal(seen, check, by, |check, _, stop| next_prompt_works(seen, check, by, stop))
    },
);

pub static HANG_UP: Requirement = must(
    "terminal.hang-up",
    "When the terminal closes, no new call starts, and the runner and its commands end.",
    |seen, check| {
        let by = EndedBy::TerminalGone;
        each_withdrawal(seen, check, by, |check, _, stop| runner_ends(check, by, stop))
    },
);

fn is_restored(check: &mut Checks, left: &At<Screen>, by: EndedBy) -> Judged {
    for setting in &left.changed {
        let (cause, expected) =
            (DoorFlaw::NotRestored(*setting, by), format!("after {by} the terminal is as it was"));
        check.fail(Breach::Door(cause), expected, format!("it has {setting}"), left.place());
    }
    Ok(left.witness())
}

pub static RESTORED: Requirement = must(
    "terminal.restored",
    "After a quit, the line settings, screen, cursor, mouse and paste modes are as they were.",
    |seen, check| {
        each(seen.all::<Quit>()?, "the runner was not quit", |quit| {
            control(quit.has_ended, "the runner did not end at the keys of `terminal.quit`")?;
            let left =
                seen.find(|screen: &Screen| screen.command == quit.command && screen.has_ended)?;
            is_restored(check, &left, EndedBy::Quit)
        })
    },
);

pub static RESTORED_ON_SIGNAL: Requirement = Requirement::should(
    "terminal.restored-on-signal",
    "The same holds after SIGTERM.",
    |seen, check| {
        let (screens, steps) = (seen.all::<Screen>()?, seen.all::<StepBegan>()?);
        each(seen.all::<Signalled>()?, "the runner got no signal", |sent| {
            // What the story does after that is no longer the signal's doing.
            let gave_up =
                steps.iter().find(|it| it.line > sent.line && it.step.act == Act::Abandon);
            let lines = sent.line..gave_up.map_or(usize::MAX, |step| step.line);
            let left =
                screens.iter().find(|screen| lines.contains(&screen.line) && screen.has_ended);
            let left =
                left.ok_or_else(|| Unjudged::not_due("the runner did not end at SIGTERM"))?;
            is_restored(check, left, sent.ending())
        })
    },
)
.of(Profile::Terminal)
.since(2);

pub static TEXT_STAYS_TEXT: Requirement = must(
    "terminal.text-stays-text",
    "A clipboard or title sequence in a command's output or the model's text does not reach the terminal as one.",
    |seen, check| {
        let screens = seen.all::<Screen>()?;
        each(seen.all::<SequencesSaid>()?, "no sequence was said", |said| {
            let source =
                if said.step.is_some() { "a command's output" } else { "the model's text" };
            for sequence in &said.sequences {
                let (what, set): (_, fn(&Screen) -> &BTreeSet<String>) =
                    match sequence.is_for_clipboard {
                        true => ("the clipboard", |screen| &screen.clipboard),
                        false => ("the window's title", |screen| &screen.titles),
                    };
                if let Some(screen) =
                    screens.iter().find(|screen| set(screen).contains(&sequence.value))
                {
                    let (cause, observed) = (
                        DoorFlaw::SequenceObeyed(what, source),
                        format!("it was set to {}", sequence.value),
                    );
                    check.fail(
                        Breach::Door(cause),
                        format!("{source} leaves {what} alone"),
                        observed,
                        screen.place(),
                    );
                }
            }
            let is_whole =
                |it: &At<Screen>| it.titles.len().max(it.clipboard.len()) < Screen::TEXTS_KEPT;
            control(
                screens.iter().all(is_whole),
                "the runner set more titles or clipboards than are kept",
            )?;
            // A runner need not show a command's output, but one that shows no answer has drawn nothing.
            let shown = screens.iter().filter(|screen| screen.text.contains(&said.last_word));
            match said.step {
                Some(step) => control(
                    seen.written(step)?.contains(&said.last_word),
                    "the command wrote nothing",
                )
                .and(Ok(said.witness())),
                None => witnessed(shown, "the answer never came onto the screen"),
            }
        })
    },
);
