//! One command, as the model knows it: what it was told, and what it must keep for the next call.

use crate::coordinator::Story;
use crate::evidence::Excerpt;
use crate::evidence::facts::{Cause, Halt, Launch, ToolCall};
use crate::manifest::{Manifest, ToolKind, Variables};
use crate::project::token;

#[derive(Clone, Default)]
pub struct Handle {
    /// The number of the call that launched it.
    pub number: u32,
    /// The call whose result has not come yet.
    pub pending: Option<ToolCall>,
    pub(super) results: Vec<(ToolKind, String)>,
    pub(super) kept: Variables,
    /// The first of the manifest's `keep` extractors that found nothing.
    missed: Option<String>,
}

/// What a call is to do, in no runner's words.
pub enum Errand {
    Launch(ToolKind, Launch),
    /// A shell line. A tool that takes a list gets it as the argument of `sh -c`.
    Script(String),
    Poll,
    Stdin(String),
    Terminate,
    /// A call of any other tool, with the variables that are its own.
    Use(ToolKind, Variables),
}

pub fn fresh_call_id() -> String {
    format!("call_{}", token(16))
}

pub fn shell_line(argv: &[String]) -> Story<String> {
    Ok(shlex::try_join(argv.iter().map(String::as_str))?)
}

impl Handle {
    pub fn awaiting(call: ToolCall) -> Self {
        Self { number: call.number, pending: Some(call), ..Self::default() }
    }

    /// Puts an errand in the words of the manifest's tool, as the call with this number.
    pub fn word(
        &mut self,
        errand: Errand,
        number: u32,
        manifest: &Manifest,
        variables: &Variables,
    ) -> Story<ToolCall> {
        if let Some(missed) = self.missed.take() {
            return Err(Halt::new(Cause::Mismatch, missed));
        }
        let (kind, launch, input) = match errand {
            Errand::Launch(kind, launch) => {
                self.number = number;
                self.kept.set("command", shell_line(&launch.argv)?);
                self.kept.set("argv", launch.argv.clone());
                (kind, Some(launch), None)
            }
            Errand::Script(line) => {
                self.number = number;
                self.kept.set("argv", ["sh", "-c", &line]);
                self.kept.set("command", line);
                (ToolKind::Run, None, None)
            }
            Errand::Poll => (ToolKind::Poll, None, None),
            Errand::Stdin(input) => (ToolKind::Stdin, None, Some(input)),
            Errand::Terminate => (ToolKind::Terminate, None, None),
            Errand::Use(kind, own) => {
                if kind != ToolKind::AwaitSubagent {
                    self.number = number;
                }
                self.kept = self.kept.overlaid(&own);
                (kind, None, None)
            }
        };
        let key = format!("tools.{kind}");
        let missing = || Halt::new(Cause::Mismatch, format!("the manifest has no `{key}`"));
        let tool = manifest.tools.get(kind).ok_or_else(missing)?;
        let variables =
            variables.overlaid(&self.kept).with("input", input.clone()).with("step", number);
        let arguments = variables.json(&tool.arguments).map_err(Halt::unusable(&key))?;
        let (process, call_id, tool) = (self.number, fresh_call_id(), tool.name.clone());
        Ok(ToolCall { number, kind, process, call_id, tool, arguments, launch, input })
    }

    pub fn take_result(&mut self, kind: ToolKind, text: &str, manifest: &Manifest) {
        for (name, extractor) in manifest.tools.get(kind).iter().flat_map(|tool| &tool.keep) {
            match extractor.find(text) {
                Some(value) => self.kept.set(name, value),
                None if self.kept.get(name).is_some() => {}
                None => {
                    let said = Excerpt::of(text).last_lines();
                    self.missed.get_or_insert(format!(
                        "`tools.{kind}.keep.{name}` finds nothing in: {said}"
                    ));
                }
            }
        }
        self.results.push((kind, text.to_owned()));
    }

    /// All of the command's output that has reached the model.
    pub fn output(&self, manifest: &Manifest) -> String {
        manifest.join_output(self.results.iter().map(|(kind, text)| (*kind, text.as_str())))
    }

    /// Whether the latest result says that the process has ended; `None` if results never say.
    pub fn was_said_to_have_ended(&self, manifest: &Manifest) -> Option<bool> {
        let (kind, text) = self.results.last()?;
        Some(manifest.extractor(*kind, |results| &results.ended)?.matches(text))
    }

    pub fn was_just_polled(&self) -> bool {
        self.results.last().is_some_and(|(kind, _)| *kind == ToolKind::Poll)
    }

    /// The end of the latest result, for a message.
    pub fn last_said(&self) -> String {
        self.results.last().map(|(_, text)| Excerpt::of(text).last_lines()).unwrap_or_default()
    }
}
