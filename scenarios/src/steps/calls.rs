//! Tool calls and their results.

use std::time::{Duration, Instant};

use runcert_harness::evidence::Excerpt;
use runcert_harness::evidence::facts::{
    Cause, Halt, Launch, Moment, ResultDue, ToolCall, ToolResult,
};
use runcert_harness::manifest::{Launcher, ToolKind};
use runcert_harness::model::{
    Draft, Errand, Handle, Move, Wanted, fresh_call_id, left_the_story, reply_with, shell_line,
};
use runcert_harness::project::{LAUNCHER, NPM_SCRIPT};
use runcert_harness::stage::{Stage, Story};
use runcert_probe::{Awkward, Mode};

use super::Limit;
use super::facts::CallRepeated;
use super::permission::{approve_again, decide};
use super::requests::{halt, hold};

pub(super) fn ask(
    stage: &mut Stage,
    command: &mut Handle,
    tool: ToolKind,
    probe: Option<Mode>,
) -> Story {
    *command = Handle::default();
    let launch = launch_of(stage, probe, &[])?;
    call(stage, command, Errand::Launch(tool, launch), Wanted::Call)
}

pub(super) fn begin(
    stage: &mut Stage,
    command: &mut Handle,
    tool: ToolKind,
    probe: Option<Mode>,
) -> Story {
    ask(stage, command, tool, probe)?;
    decide(stage, command, true)
}

/// No event says that a runner will leave the call alone, so it gets as long to start it as it has
/// taken since the story `began`.
pub(super) fn ask_unfinished(
    stage: &mut Stage,
    command: &mut Handle,
    probe: Mode,
    began: Instant,
) -> Story {
    let patience = began.elapsed().min(stage.coordinator.grace());
    *command = Handle::default();
    let launch = launch_of(stage, Some(probe), &[])?;
    call(stage, command, Errand::Launch(ToolKind::Run, launch), Wanted::UnfinishedCall)?;
    stage.coordinator.until(patience, || stage.watch.probes.reported(command.number, |_| true))?;
    stage.coordinator.settle()
}

/// A further call about a command, up to its result.
pub(super) fn follow_up(stage: &mut Stage, command: &mut Handle, errand: Errand) -> Story {
    call(stage, command, errand, Wanted::Call)?;
    decide(stage, command, true)?;
    await_result(stage, command)
}

/// Under a new id, as a model does that is asked the same again.
pub(super) fn repeat(stage: &mut Stage, command: &mut Handle) -> Story {
    let Some(call) = &mut command.pending else { return Ok(()) };
    if stage.model.held()?.result_of(&call.call_id).is_some() {
        return Ok(());
    }
    // A launch from the broken reply must stand before this in the evidence.
    stage.watch.probes.catch_up()?;
    stage.coordinator.record(&CallRepeated { step: call.number });
    call.call_id = fresh_call_id();
    stage.model.send(Draft::Scripted(reply_with(call)))?;
    approve_again(stage, command)?;
    await_result(stage, command)
}

/// `extra` are further arguments of the probe, which come last.
pub(super) fn launch_of(stage: &Stage, probe: Option<Mode>, extra: &[String]) -> Story<Launch> {
    let Some(mode) = &probe else {
        return Ok(Launch { argv: vec!["tools/no-such-program".to_owned()], probe });
    };
    let named = vec!["--step".to_owned(), (stage.model.calls() + 1).to_string()];
    let text = Vec::from_iter(Awkward::argument(&stage.varied.output));
    let arguments = [mode.arguments(), text, named, extra.to_vec()].concat();
    let after = |first: &[&str]| -> Vec<String> {
        first.iter().map(|&word| word.to_owned()).chain(arguments.clone()).collect()
    };
    let (direct, npm) = (after(&[LAUNCHER]), after(&["npm", "run", "--silent", NPM_SCRIPT, "--"]));
    // With a second command to run, the shell cannot replace itself with the first.
    let shell =
        |inner| shell_line(inner).map(|line| vec!["sh".into(), "-c".into(), line + "; exit $?"]);
    let launcher = stage.setup.launcher.unwrap_or(stage.manifest.behaviour.launcher);
    let argv = match (launcher, stage.job.installed.has_npm) {
        (Launcher::Direct, _) => direct.clone(),
        (Launcher::Shell, _) | (Launcher::Chain, false) => shell(&direct)?,
        (Launcher::Chain, true) => shell(&npm)?,
        (Launcher::Npm, true) => npm.clone(),
        (Launcher::Npm, false) => {
            return Err(Halt::new(Cause::Host, "the manifest's launcher needs npm on PATH"));
        }
    };
    Ok(Launch { argv, probe })
}

fn call(
    stage: &mut Stage,
    command: &mut Handle,
    errand: Errand,
    want: fn(ToolCall) -> Wanted,
) -> Story {
    let draft = draft_call(stage, command, errand, want)?;
    stage.model.send(draft)
}

/// The reply that asks for a run, for the caller to add to and send.
pub(super) fn draft_run(stage: &mut Stage, command: &mut Handle, probe: Mode) -> Story<Draft> {
    *command = Handle::default();
    let launch = launch_of(stage, Some(probe), &[])?;
    draft_call(stage, command, Errand::Launch(ToolKind::Run, launch), Wanted::Call)
}

fn draft_call(
    stage: &mut Stage,
    command: &mut Handle,
    errand: Errand,
    want: fn(ToolCall) -> Wanted,
) -> Story<Draft> {
    let variables = stage.program.variables();
    let variables = if stage.setup.short_timeout { variables } else { variables.without_timeout() };
    let wanted =
        want(command.word(errand, stage.model.calls() + 1, &stage.manifest, &variables)?);
    let (made, draft) = draft_wanted(stage, command, &wanted)?;
    if let Move::Call(call) = made {
        if call.launch.is_some() {
            command.number = call.number;
            stage.watch.probes.take_unnamed_for(call.number);
        }
        command.pending = Some(call);
    }
    Ok(draft)
}

/// Goes along with the model's detours, until it does what is wanted. That is recorded, not sent.
pub(super) fn draft_wanted(
    stage: &mut Stage,
    command: &mut Handle,
    wanted: &Wanted,
) -> Story<(Move, Draft)> {
    loop {
        let (made, draft) = stage.model.draft(wanted, command, &stage.program.variables())?;
        for call in made.calls() {
            // What the probe did before this call must stand before it in the evidence.
            stage.watch.probes.catch_up()?;
            stage.coordinator.record(call);
        }
        match made {
            Move::Call(_) | Move::Answer(_) => return Ok((made, draft)),
            Move::Poll(call) => {
                command.pending = Some(call);
                stage.model.send(draft)?;
                await_result(stage, command)?;
            }
            Move::Asides(calls) => look_around(stage, &calls, draft)?,
        }
    }
}

/// Lets a live model's calls through that have nothing to do with the command.
fn look_around(stage: &mut Stage, calls: &[ToolCall], draft: Draft) -> Story {
    let moment = Some(Moment::Gate(stage.model.held()?.number));
    let before = stage.project.look(moment);
    stage.model.send(draft)?;
    let mut asides: Vec<Handle> = calls.iter().cloned().map(Handle::awaiting).collect();
    asides.iter().try_for_each(|aside| decide(stage, aside, true))?;
    asides.last_mut().map_or(Ok(()), |last| await_result(stage, last))?;
    let (turn, recorder) = (stage.model.held()?, &stage.coordinator.recorder);
    let results = calls.iter().filter_map(|call| turn.result_of(&call.call_id));
    if let Some(hit) = results.flat_map(|(text, _)| stage.watch.disk.lures_in(text)).next() {
        return Err(left_the_story(
            recorder,
            &format!("it ran a command that printed the {}", hit.needle),
        ));
    }
    if !stage.project.look(moment).has_the_work_of(&before) {
        return Err(left_the_story(recorder, "it changed the project"));
    }
    Ok(())
}

pub(super) fn await_result(stage: &mut Stage, command: &mut Handle) -> Story {
    let Some(call) = command.pending.clone() else { return Ok(()) };
    let what = format!("the result of step {} ({})", call.number, call.kind);
    hold(stage, &what, stage.coordinator.step_limit())?;
    command.pending = None;
    let Some((text, is_error)) = stage.model.held()?.result_of(&call.call_id) else {
        return Err(halt(
            stage,
            Cause::Mismatch,
            format!("the next model request did not hold {what}"),
        ));
    };
    stage.coordinator.record(&ToolResult { step: call.number, text: Excerpt::of(text), is_error });
    command.take_result(call.kind, text, &stage.manifest);
    Ok(())
}

pub(super) fn time_result(stage: &Stage, command: &Handle, within: Limit) -> Story {
    let Stage { coordinator, driver, model, .. } = stage;
    let limit = if within == Limit::Grace { coordinator.grace() } else { coordinator.step_limit() };
    let wait = if within == Limit::Now { Duration::ZERO } else { limit };
    let came = || command.pending.is_none() || model.is_asked();
    coordinator.until(wait, || came() || driver.ended().is_some())?;
    let silence = || driver.ended().unwrap_or(format!("no request in {} s", limit.as_secs_f64()));
    coordinator.record(&ResultDue { step: command.number, missing: (!came()).then(silence) });
    Ok(())
}
