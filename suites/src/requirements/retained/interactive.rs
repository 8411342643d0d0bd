//! Runs on a pty.

use super::admission::order;
use super::prelude::*;
use super::replay::{recoveries, replays, runs_of};

pub static ADMISSION: Requirement = must(
    "interactive.admission",
    "`interactive_intent`, `interactive_environment` and `interactive_started` give an interactive run \
     the same order, replay and recovery as a headless one.",
    |evidence, check| {
        let ordered = order(evidence, check, Mode::Interactive);
        let replayed = replays(evidence, check, Mode::Interactive);
        let recovered = recoveries(evidence, check, Mode::Interactive);
        let ordered = ordered?;
        replayed.and(recovered).and(Ok(ordered))
    },
);

pub static SAME_PROCESS: Requirement = must(
    "interactive.same-process",
    "Prompt, input and resize reach one process on a real pty; a reattach after a detach gives its history \
     in order; a close counts only when acknowledged; another process in its place is refused.",
    |evidence, check| {
        let attaches = calls(evidence, Call::is::<Attach>)?;
        for call in &attaches {
            match call.due() {
                ExpectedReply::Attached { acknowledged } => {
                    attached(evidence, check, call, *acknowledged)?
                }
                ExpectedReply::ProcessRefused => call.refuses(check, Code::ProcessMismatch),
                _ => {}
            }
        }
        recoveries(evidence, check, Mode::Interactive)?;
        any_call(attaches.iter().filter(|call| {
            matches!(call.due(), ExpectedReply::Attached { .. } | ExpectedReply::ProcessRefused)
        }))
    },
);

pub static UNAVAILABLE: Requirement = must(
    "interactive.unavailable",
    "Where there is no terminal to attach to, none is faked, and the reason is the true one of five.",
    |evidence, check| {
        let judged = calls(evidence, |call| matches!(call.due(), ExpectedReply::Unavailable(_)))?;
        for call in &judged {
            let &ExpectedReply::Unavailable(reason) = call.due() else { continue };
            call.never_calls(check, EFFECTS);
            if let Some(reply) = call.reply::<Attach>(check) {
                call.same(check, "the reply", Attached::Unavailable { reason }, reply);
            }
        }
        any_call(judged)
    },
);

fn attached(evidence: &Evidence, check: &mut Checks, call: &Call, due: usize) -> Held {
    let Attach { actions, .. } = call.request()?;
    let runs = runs_of(evidence, call)?;
    let run = runs.first().ok_or_else(|| Unjudged::because("no run was started"))?;
    let before = call.case.before.runs.iter().find(|found| found.incarnation == run.incarnation);
    let before = before.ok_or_else(|| Unjudged::because("the run began after the attach"))?;
    call.never_calls(check, &[CREATE, DISPATCH, DESTROY, CANCEL]);

    let done = &actions[..due.min(actions.len())];
    call.same(check, "the process is on a terminal", true, run.process.size.is_some());
    call.same(check, "what reached the terminal", done, run.actions.get(before.actions.len()..));
    call.same(check, "the process is alive", !done.contains(&Action::Close), run.process.alive);
    call.same(check, "attachments left open", 0, run.attachments);
    for action in done {
        if let Action::Resize { columns, rows } = action {
            call.same(check, "the pty's size", (columns, rows), run.process.size);
        }
    }

    match call.reply::<Attach>(check) {
        Some(Attached::Attached { acknowledged, history }) => {
            call.same(check, "actions acknowledged", due, acknowledged);
            let sequences: Vec<u64> = history.iter().map(|frame| frame.sequence).collect();
            call.same(
                check,
                "the history's sequences",
                Vec::from_iter(1..=history.len()),
                sequences,
            );
            // The process may write more at any moment, and a frame ends with a line.
            let text: String = history.into_iter().map(|frame| frame.data).collect();
            let earlier = before.process.output.trim_end_matches(|last| last != '\n');
            if !(text.starts_with(earlier) && run.process.output.starts_with(&text)) {
                call.fail(
                    check,
                    VerbRule::Clause("the history"),
                    format!("the history {:?}", run.process.output),
                    format!("{text:?}"),
                );
            }
        }
        Some(unavailable) => {
            call.fail(check, VerbRule::Clause("an attachment"), "an attachment", json!(unavailable))
        }
        None => {}
    }
    Ok(())
}
