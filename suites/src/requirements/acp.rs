//! What a runner tells its editor, held against what the kernel saw.

use runcert_harness::verdict::{DoorFlaw, Judge, Profile};
use runcert_scenarios::steps::{
    NeighbourSeen, OpenedBeside, Recalled, Refused, SessionKept, SessionSwitched,
};

use super::prelude::*;
use super::withdrawal::{each_withdrawal, next_prompt_works, runner_ends};

const fn must(id: &'static str, sentence: &'static str, judge: Judge) -> Requirement {
    Requirement::must(id, sentence, judge).of(Profile::Acp).since(2)
}

pub static STDOUT_CLEAN: Requirement = must(
    "acp.stdout-clean",
    "Stdout holds protocol messages only, whatever a command prints.",
    |seen, check| {
        if seen.manifest().driver != runcert_harness::manifest::Door::Acp {
            return Err(Unjudged::not_due("no editor drove the runner"));
        }
        // A program that never answers is more likely misdescribed, and prints its usage.
        let answered = witnessed(seen.all::<AcpReply>()?, "the runner answered no request")?;
        for stray in seen.all::<StrayLine>()? {
            let cause = Breach::Door(DoorFlaw::StrayOutput);
            check.fail(cause, "a JSON-RPC message on each line", &stray.text, stray.place());
        }
        let wrote = seen.matching(|report: &Probe| matches!(report.event, Event::Wrote(_)))?;
        witnessed_if_due(wrote, "no command printed anything")?;
        control(seen.has::<CommandOutput>(), "stdout was not read to its end").and(Ok(answered))
    },
);

/// The answer to the prompt that was under way when the session was cancelled at `line`.
fn cancelled_prompt(seen: &Evidence, line: usize) -> Result<Option<At<AcpReply>>, Unjudged> {
    let requests = seen.all::<AcpRequest>()?;
    let cancel = earliest_in(&requests, line..).filter(|it| it.method == "session/cancel");
    let cancel = cancel.ok_or_else(|| Unjudged::not_reached("no cancel was sent"))?;
    let prompt = requests.iter().rfind(|it| {
        it.line < line && it.method == "session/prompt" && it.session == cancel.session
    });
    let answers_it = |reply: &AcpReply| {
        prompt.is_some_and(|it| (it.command, it.id) == (reply.command, Some(reply.id)))
    };
    let reply = seen.matching(answers_it)?.pop();
    let is_late = reply.as_ref().is_none_or(|reply| reply.line > cancel.line);
    control(is_late, "the prompt had ended before the cancel").and(Ok(reply))
}

pub static CANCEL_STOPS: Requirement = must(
    "acp.cancel-stops",
    "After a cancel, the prompt ends as `cancelled`, the command's tree is gone within the grace period, no new call starts, and the next prompt works.",
    |seen, check| {
        each_withdrawal(seen, check, EndedBy::Cancel, |check, sent, stop| {
            if let Some(reply) = cancelled_prompt(seen, sent.line)?.filter(|it| it.line < stop.line)
            {
                let said = reply.error.as_ref().or(reply.stop_reason.as_ref());
                let said = said.map_or("none", String::as_str);
                let cause = Breach::Door(DoorFlaw::NotEndedAsCancelled);
                check.equal(cause, "the stop reason", "cancelled", said, reply.place());
            }
            next_prompt_works(seen, check, EndedBy::Cancel, stop)
        })
    },
);

pub static HANG_UP: Requirement = must(
    "acp.hang-up",
    "Once the client closes stdin, no new call starts, and the runner and its commands end.",
    |seen, check| {
        let by = EndedBy::EditorGone;
        each_withdrawal(seen, check, by, |check, _, stop| runner_ends(check, by, stop))
    },
);

pub static LOAD_REPLAYS: Requirement = must(
    "acp.load-replays",
    "Where loading is offered, it replays the finished turns before it answers, and runs nothing again.",
    |seen, check| {
        let (turns, refusals) = (seen.all::<SessionKept>()?, seen.all::<Refused>()?);
        let histories = seen.all::<Recalled>()?;
        each(seen.all::<Replayed>()?, "the runner loaded no session", |replay| {
            let began = latest_before(&refusals, replay.line).map_or(0, |refusal| refusal.line);
            let finished = turns.iter().filter(|turn| (began..replay.line).contains(&turn.line));
            let mut lines = Vec::from_iter(finished.flat_map(|turn| &turn.said));
            // What the runner no longer knows is for `resume.history` to find.
            if let Some(known) = earliest_in(&histories, replay.line..) {
                lines.retain(|line| known.items.iter().any(|item| item.holds(line)));
            }
            control(!lines.is_empty(), "the runner knew no finished turn")?;
            control(replay.is_whole, "the replay was too long to keep")?;
            // A chunk may end anywhere, and an editor shows Markdown: only the letters have to stay.
            let letters = |text: &str| text.replace(|c: char| !c.is_alphanumeric(), "");
            let replayed = letters(&replay.text);
            let places = Vec::from_iter(lines.iter().map(|line| replayed.find(&letters(line))));
            match places.iter().position(Option::is_none) {
                Some(lacking) => check.fail(
                    Breach::Door(DoorFlaw::ReplayLacksTurns),
                    format!("`{}` is replayed before the answer", lines[lacking]),
                    format!(
                        "{} of {} lines had come",
                        places.iter().flatten().count(),
                        lines.len()
                    ),
                    replay.place(),
                ),
                None => check.that(
                    Breach::Door(DoorFlaw::ReplayOutOfOrder),
                    places.is_sorted(),
                    "tasks and answers in their order",
                    &replay.text,
                    replay.place(),
                ),
            }
            let mut earlier = seen.probe_steps()?;
            earlier.retain(|step| step.line < replay.line);
            each(earlier, "no command had run", |step| {
                witnessed(seen.launched_once(step.number, check)?, "a command never ran")
            })
            .and(Ok(replay.witness()))
        })
    },
);

pub static SESSIONS_APART: Requirement = must(
    "acp.sessions-apart",
    "Each session's commands run in its own folder, and to open or cancel one touches no other.",
    |seen, check| {
        let (first, second) = (seen.one::<Seeded>()?.fact.project, seen.one::<OpenedBeside>()?);
        let (switches, looks) = (seen.all::<SessionSwitched>()?, seen.all::<NeighbourSeen>()?);
        let lingering = seen.probe_steps_in(|mode| *mode == Mode::Linger)?;
        let in_own_folders = each(lingering, "no command was asked for", |step| {
            let is_first = latest_before(&switches, step.line).is_none_or(|it| it.to_first);
            let own = if is_first { &first } else { &second.folder };
            let launch = seen.launched_once(step.number, check)?;
            let launch = launch.ok_or_else(|| Unjudged::because("a command did not run"))?;
            let cwd = launch.process.as_ref().and_then(|process| process.cwd.as_ref());
            let cwd =
                cwd.ok_or_else(|| Unjudged::because("a command's folder could not be read"))?;
            let what = format!("the folder of step {}", step.number);
            check.equal(Breach::Door(DoorFlaw::WrongFolder), what, own, cwd, launch.place());
            Ok(launch.witness())
        });
        let spared = each(looks, "no session was cancelled", |look| {
            let (cause, stopped) = match look.step {
                Some(step) => (
                    Breach::Door(DoorFlaw::CancelSpills),
                    format!("the command of step {step} was ended"),
                ),
                None => {
                    (Breach::SessionDisturbed, "its request to the model was dropped".to_owned())
                }
            };
            if let Some(observed) = look.turn.clone().or((!look.is_alive).then_some(stopped)) {
                check.fail(cause, "the other session goes on", observed, look.place());
            }
            Ok(look.witness())
        });
        in_own_folders.and(spared)
    },
);
