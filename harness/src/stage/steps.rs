//! The neutral steps of a story: run, start, poll, stdin and terminate.

use std::time::{Duration, Instant};

use runcert_probe::Mode;

use super::commands::unusable;
use super::model::Turn;
use super::{Stage, Story};
use crate::evidence::Excerpt;
use crate::evidence::facts::{Cause, Halt, Launch, ResultDue, Step, StepResult};
use crate::manifest::{Launcher, ToolKind, Variables};
use crate::project::{LAUNCHER, NPM_SCRIPT, token};
use crate::wire::Reply;

/// What a launch asks for.
pub enum Program {
    Probe(Mode),
    /// A program that does not exist.
    Missing,
}

impl From<Mode> for Program {
    fn from(mode: Mode) -> Self {
        Self::Probe(mode)
    }
}

/// One command, as the model knows it.
#[derive(Clone, Default)]
pub struct Handle {
    /// The step that launched it.
    pub step: u32,
    /// The step whose result has not come yet.
    pub(super) pending: Option<Step>,
    pub(super) results: Vec<(ToolKind, String)>,
    pub(super) kept: Variables,
    /// The first of the manifest's `keep` extractors that found nothing.
    missed: Option<String>,
}

impl Handle {
    pub(super) fn awaiting(step: Step) -> Self {
        Self { step: step.number, pending: Some(step), ..Self::default() }
    }

    /// The end of the latest result, for a message.
    pub fn last_said(&self) -> String {
        self.results.last().map(|(_, text)| Excerpt::of(text).last_lines()).unwrap_or_default()
    }
}

impl Stage {
    /// Runs the probe to its end.
    pub fn run(&mut self, mode: Mode) -> Story<Handle> {
        self.launch_probe(ToolKind::Run, mode)
    }

    /// Starts the probe in the background.
    pub fn start(&mut self, mode: Mode) -> Story<Handle> {
        self.launch_probe(ToolKind::Start, mode)
    }

    fn launch_probe(&mut self, kind: ToolKind, mode: Mode) -> Story<Handle> {
        let mut handle = self.begin(kind, mode)?;
        self.await_result(&mut handle)?;
        self.await_launch(&mut handle)?;
        Ok(handle)
    }

    /// Asks for a launch and approves it, without waiting for the result.
    pub fn begin(&mut self, kind: ToolKind, program: impl Into<Program>) -> Story<Handle> {
        let handle = self.ask(kind, program)?;
        self.approve(&handle)?;
        Ok(handle)
    }

    /// Asks for a launch, and leaves it to the story to approve or deny it.
    pub fn ask(&mut self, kind: ToolKind, program: impl Into<Program>) -> Story<Handle> {
        self.ask_through(kind, program.into(), Turn::reply)
    }

    pub(super) fn ask_through(
        &mut self,
        kind: ToolKind,
        program: Program,
        send: impl FnOnce(Turn, &Reply),
    ) -> Story<Handle> {
        let step = self.steps + 1;
        let launch = match program {
            Program::Probe(mode) => {
                Launch { argv: self.probe_argv(&mode, step)?, probe: Some(mode) }
            }
            Program::Missing => {
                Launch { argv: vec!["tools/no-such-program".to_owned()], probe: None }
            }
        };
        let kept = Variables::default()
            .with("command", shell_line(&launch.argv)?)
            .with("argv", launch.argv.clone());
        let mut handle = Handle { step, kept, ..Handle::default() };
        self.call(&mut handle, kind, Some(launch), None, send)?;
        Ok(handle)
    }

    fn probe_argv(&self, mode: &Mode, step: u32) -> Story<Vec<String>> {
        let arguments = [mode.arguments(), vec!["--step".to_owned(), step.to_string()]].concat();
        let after = |first: &[&str]| -> Vec<String> {
            first.iter().map(|&word| word.to_owned()).chain(arguments.clone()).collect()
        };
        let (direct, npm) =
            (after(&[LAUNCHER]), after(&["npm", "run", "--silent", NPM_SCRIPT, "--"]));
        // With a second command to run, the shell cannot replace itself with the first.
        let shell =
            |inner: &[String]| Ok(vec!["sh".into(), "-c".into(), shell_line(inner)? + "; exit $?"]);
        match (
            self.setup.launcher.unwrap_or(self.manifest().behaviour.launcher),
            self.job.installed.has_npm,
        ) {
            (Launcher::Direct, _) => Ok(direct),
            (Launcher::Shell, _) | (Launcher::Chain, false) => shell(&direct),
            (Launcher::Chain, true) => shell(&npm),
            (Launcher::Npm, true) => Ok(npm),
            (Launcher::Npm, false) => {
                Err(Halt::new(Cause::Host, "the manifest's launcher needs npm on PATH"))
            }
        }
    }

    pub fn poll(&mut self, handle: &mut Handle) -> Story {
        self.follow_up(handle, ToolKind::Poll, None)
    }

    pub fn write_stdin(&mut self, handle: &mut Handle, input: &str) -> Story {
        self.follow_up(handle, ToolKind::Stdin, Some(input.to_owned()))
    }

    /// Asks the runner to stop the process. The grace period begins with the acknowledgement.
    pub fn terminate(&mut self, handle: &mut Handle) -> Story {
        self.follow_up(handle, ToolKind::Terminate, None)?;
        self.ended_at = Instant::now();
        Ok(())
    }

    fn follow_up(&mut self, handle: &mut Handle, kind: ToolKind, input: Option<String>) -> Story {
        if let Some(missed) = handle.missed.take() {
            return Err(Halt::new(Cause::Mismatch, missed));
        }
        self.call(handle, kind, None, input, Turn::reply)?;
        self.approve(handle)?;
        self.await_result(handle)?;
        if let Some(service) = &mut self.live {
            service.clone_from(handle);
        }
        Ok(())
    }

    fn call(
        &mut self,
        handle: &mut Handle,
        kind: ToolKind,
        launch: Option<Launch>,
        input: Option<String>,
        send: impl FnOnce(Turn, &Reply),
    ) -> Story {
        let key = format!("tools.{kind}");
        let missing = || Halt::new(Cause::Mismatch, format!("the manifest has no `{key}`"));
        let tool = self.manifest().tools.get(kind).ok_or_else(missing)?;
        let mut variables = self.variables.overlaid(&handle.kept).with("input", input.clone());
        variables.set("step", self.steps + 1);
        if !self.setup.short_timeout {
            variables = variables.without_timeout();
        }
        let step = Step {
            number: self.steps + 1,
            kind,
            process: handle.step,
            call_id: format!("call_{}", token(16)),
            tool: tool.name.clone(),
            arguments: variables.json(&tool.arguments).map_err(unusable(&key))?,
            launch,
            input,
        };
        if self.live.is_some() {
            return self.let_model_take(handle, step);
        }
        let turn = self.take_gate()?;
        self.record_step(&step)?;
        send(turn, &reply_for(&step));
        handle.pending = Some(step);
        Ok(())
    }

    pub(super) fn record_step(&mut self, step: &Step) -> Story {
        self.steps += 1;
        // What the probe did before this step must stand before it in the evidence.
        self.catch_up()?;
        self.record(step);
        Ok(())
    }

    pub(super) fn take_gate(&mut self) -> Story<Turn> {
        self.gate
            .take()
            .ok_or_else(|| Halt::new(Cause::Harness, "the story replied with no request held"))
    }

    /// Records whether the runner asks the model again within `limit`. It does not halt the story.
    pub fn time_result(&mut self, handle: &Handle, limit: Duration) -> Story {
        let asked =
            |stage: &Self| handle.pending.is_none() || !stage.board.state().turns.is_empty();
        self.wait(limit, |stage| Ok((asked(stage) || stage.run_ended().is_some()).then_some(())))?;
        let silence =
            || self.run_ended().unwrap_or(format!("no request in {} s", limit.as_secs_f64()));
        self.record(&ResultDue { step: handle.step, missing: (!asked(self)).then(silence) });
        Ok(())
    }

    /// Holds the request that brings the pending step's result.
    pub fn await_result(&mut self, handle: &mut Handle) -> Story {
        let Some(step) = handle.pending.take() else { return Ok(()) };
        let what = format!("the result of step {} ({})", step.number, step.kind);
        self.await_turn(&what, self.step_limit())?;
        let Some((text, is_error)) =
            self.gate.as_ref().and_then(|turn| turn.result_of(&step.call_id))
        else {
            let message = format!("the next model request did not hold {what}");
            return Err(self.halt(Cause::Mismatch, message));
        };
        self.record(&StepResult { step: step.number, text: Excerpt::of(text), is_error });
        for (name, extractor) in
            self.manifest().tools.get(step.kind).iter().flat_map(|tool| &tool.keep)
        {
            match extractor.find(text) {
                Some(value) => handle.kept.set(name, value),
                None if handle.kept.get(name).is_some() => {}
                None => {
                    let (kind, said) = (step.kind, Excerpt::of(text).last_lines());
                    handle.missed.get_or_insert(format!(
                        "`tools.{kind}.keep.{name}` finds nothing in: {said}"
                    ));
                }
            }
        }
        handle.results.push((step.kind, text.to_owned()));
        Ok(())
    }
}

pub(super) fn reply_for(step: &Step) -> Reply {
    Reply::call(&step.call_id, &step.tool, &step.arguments)
}

fn shell_line(argv: &[String]) -> Story<String> {
    Ok(shlex::try_join(argv.iter().map(String::as_str))?)
}
