//! Polls for a command's output, and the conversation with the probe's service.

use std::time::{Duration, Instant};

use runcert_harness::evidence::facts::{Cause, Halt};
use runcert_harness::model::{Errand, Handle};
use runcert_harness::stage::{Stage, Story};
use runcert_probe::lines::{STOPPED, challenge_in};

use super::Until;
use super::calls::follow_up;
use super::facts::{Line, PolledFor};

/// A runner is given this many polls however slow they are.
const LEAST_POLLS: u32 = 3;

/// A result that adds less than a page may hold only the runner's own words, such as a status.
const PAGE: usize = 1024;
const MOST_SHORT_RESULTS: u32 = 32;

pub(super) fn poll_until(stage: &mut Stage, command: &mut Handle, until: Until) -> Story<bool> {
    let (manifest, number) = (stage.manifest.clone(), command.number);
    let (line, came) = match until {
        Until::End => return poll_to_end(stage, command),
        Until::AnyOutput => return poll_for(stage, command, |output| !output.is_empty()),
        Until::LastLine => {
            let written = stage.watch.probes.written(number)?;
            let last = written.lines().last().unwrap_or_default();
            return poll_for(stage, command, |output| output.contains(last));
        }
        Until::Ready => {
            (Line::Ready, poll_for(stage, command, |output| challenge_in(output).is_some())?)
        }
        Until::Echo => {
            let echo = Line::Echo.text(&challenge(stage, command)?);
            (Line::Echo, poll_for(stage, command, |output| output.contains(&echo))?)
        }
        Until::Stopped => {
            let can_be_polled = !manifest.behaviour.stop_forgets_process;
            let is_due = can_be_polled && stage.watch.probes.written(number)?.contains(STOPPED);
            if can_be_polled && stage.watch.probes.alive(number).is_empty() {
                poll_to_end(stage, command)?;
            }
            (Line::Stopped, poll_for(stage, command, |output| !is_due || output.contains(STOPPED))?)
        }
    };
    stage.watch.probes.catch_up()?;
    stage.coordinator.record(&PolledFor { process: number, wanted: line });
    Ok(came)
}

pub(super) fn send_challenge(stage: &mut Stage, command: &mut Handle) -> Story {
    let line = format!("{}\n", challenge(stage, command)?);
    follow_up(stage, command, Errand::Stdin(line))
}

/// The model learns it only from what the runner tells it.
fn challenge(stage: &Stage, command: &Handle) -> Story<String> {
    let unread = || Halt::new(Cause::Mismatch, "the model has read no challenge from this command");
    challenge_in(&command.output(&stage.manifest)).map(str::to_owned).ok_or_else(unread)
}

fn poll_for(stage: &mut Stage, command: &mut Handle, wanted: impl Fn(&str) -> bool) -> Story<bool> {
    poll(stage, command, |stage, command| wanted(&command.output(&stage.manifest)))
}

fn poll_to_end(stage: &mut Stage, command: &mut Handle) -> Story<bool> {
    poll(stage, command, |stage, command| {
        let is_gone =
            || command.was_just_polled() && stage.watch.probes.alive(command.number).is_empty();
        command.was_said_to_have_ended(&stage.manifest).unwrap_or_else(is_gone)
    })
}

/// It gives up only when a grace period has brought no new output. Where the manifest takes the
/// runner's own words for output, every poll seems to bring some. So output is new only while the
/// command has written enough for it, and only so many short results count.
fn poll(
    stage: &mut Stage,
    command: &mut Handle,
    done: impl Fn(&Stage, &Handle) -> bool,
) -> Story<bool> {
    let coordinator = stage.coordinator.clone();
    let (mut deadline, mut pause) =
        (Instant::now() + coordinator.grace(), Duration::from_millis(10));
    let mut short_results = 0;
    for polls in 0.. {
        if done(stage, command) || polls >= LEAST_POLLS && Instant::now() > deadline {
            break;
        }
        let (before, began) = (command.output(&stage.manifest).len(), Instant::now());
        follow_up(stage, command, Errand::Poll)?;
        let added = command.output(&stage.manifest).len().saturating_sub(before);
        short_results += u32::from((1..PAGE).contains(&added));
        // A flood reports each doubling of its size.
        let could_be_new = before <= 2 * stage.watch.probes.bytes_written(command.number)?;
        if could_be_new && (added >= PAGE || added > 0 && short_results <= MOST_SHORT_RESULTS) {
            deadline = Instant::now() + coordinator.grace();
        } else if !done(stage, command) {
            // Nothing announces a runner's output but a poll. One that returns empty at once is
            // asked less and less often.
            coordinator.until(pause.saturating_sub(began.elapsed()), || false)?;
            pause = (pause * 2).min(Duration::from_secs(1));
        }
    }
    Ok(done(stage, command))
}
