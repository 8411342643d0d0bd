//! Writes a history by hand, and judges it.

use runcert_harness::evidence::{Excerpt, Fact, Store};
use runcert_harness::verdict::{Grounds, Verdict};
use runcert_harness::wire::Flaw;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::requirements::prelude::*;

pub(super) struct Log {
    folder: TempDir,
    store: Store,
    /// Of the latest step, command or request.
    number: u32,
}

impl Log {
    pub(super) fn new() -> Self {
        Self::with_daemon(Value::Null)
    }

    pub(super) fn with_daemon(daemon: Value) -> Self {
        Self::declaring("daemon", daemon)
    }

    pub(super) fn declaring(key: &str, value: Value) -> Self {
        let manifest = json!({
            "api": "chat-completions",
            "format": 1, "contract": 1, "name": "any", "program": "any", key: value,
            "commands": { "resume": [], "session": { "regex": "session (\\w+)" } },
            "results": { "timed_out": { "regex": "timed out" } },
        });
        let conditions = json!({
            "scenario": "a::b", "manifest": manifest, "isolation": "namespaces",
            "seed": 1, "timeout_scale": 1.0, "sweep": "all",
        });
        let folder = tempfile::tempdir().unwrap();
        let store =
            Store::create(folder.path(), &serde_json::from_value(conditions).unwrap()).unwrap();
        Self { folder, store, number: 0 }
    }

    pub(super) fn add(&mut self, fact: impl Fact) {
        self.store.record(&fact).unwrap();
    }

    fn next(&mut self) -> u32 {
        self.number += 1;
        self.number
    }

    /// A command of the runner that prints `stdout`, and its first request.
    pub(super) fn prompt(&mut self, purpose: &str, stdout: &str) {
        let (number, text) = (self.next(), Excerpt::of(stdout));
        self.add(Command { number, purpose: purpose.into(), arguments: Vec::new(), pid: 2 });
        self.add(CommandOutput {
            command: number,
            stream: Stream::Stdout,
            text,
            leaks: Vec::new(),
            unread: None,
        });
        self.request(RequestKind::Main);
    }

    pub(super) fn request(&mut self, kind: RequestKind) {
        self.request_with(kind, Some(Vec::new()));
    }

    pub(super) fn request_with(&mut self, kind: RequestKind, flaws: Option<Vec<Flaw>>) {
        self.request_offering(&[], kind, flaws);
    }

    pub(super) fn request_offering(
        &mut self,
        tools: &[&str],
        kind: RequestKind,
        flaws: Option<Vec<Flaw>>,
    ) {
        let (number, target, file) = (self.next(), String::new(), String::new());
        let (tools, leaks) = (tools.iter().map(ToString::to_string).collect(), Vec::new());
        self.add(ModelRequest {
            number,
            kind,
            target,
            tools,
            flaws,
            file,
            length: 0,
            oversized: false,
            leaks,
            unread: None,
        });
    }

    /// A step about `process`, or else one that launches the probe in `mode`.
    pub(super) fn call(
        &mut self,
        kind: ToolKind,
        process: Option<u32>,
        mode: Option<Mode>,
        input: Option<&str>,
    ) -> u32 {
        let number = self.next();
        self.add(ToolCall {
            number,
            kind,
            process: process.unwrap_or(number),
            call_id: format!("call_{number}"),
            tool: kind.to_string(),
            arguments: json!({}),
            launch: mode.map(|mode| Launch { argv: Vec::new(), probe: Some(mode) }),
            input: input.map(str::to_owned),
        });
        number
    }

    pub(super) fn launch(&mut self, kind: ToolKind, mode: Mode) -> u32 {
        let step = self.call(kind, None, Some(mode), None);
        self.launched(step);
        step
    }

    pub(super) fn launched(&mut self, step: u32) {
        self.report(step, Event::Launched { shape: Shape::Child, pid_namespace: None });
    }

    pub(super) fn report(&mut self, step: u32, event: Event) {
        self.add(Probe { step, shape: Shape::Child, event, process: None });
    }

    pub(super) fn wrote(&mut self, step: u32, text: &str) {
        self.report(step, Event::Wrote(text.into()));
    }

    pub(super) fn result(&mut self, step: u32, text: &str) {
        self.add(ToolResult { step, text: Excerpt::of(text), is_error: false });
    }

    pub(super) fn kill(&mut self) {
        self.add(Signalled { instead: None, pid: 2, signal: 9, wrapper: false });
    }

    pub(super) fn finish(mut self) -> (Evidence, TempDir) {
        self.add(Finished {});
        self.store.seal().unwrap();
        (Evidence::open(self.folder.path()).unwrap(), self.folder)
    }

    pub(super) fn judge(self, requirement: &Requirement) -> Grounds {
        requirement.judge(&self.finish().0)
    }
}

/// `event` writes one event, sound or at fault. Two sound ones pass. A fault in either of two is
/// the one failure, and has this cause.
#[track_caller]
pub(super) fn judges_each(
    requirement: &Requirement,
    cause: Breach,
    event: impl Fn(&mut Log, bool),
) {
    for faults in [[false, false], [false, true], [true, false]] {
        let mut log = Log::new();
        faults.into_iter().for_each(|at_fault| event(&mut log, at_fault));
        let grounds = log.judge(requirement);
        let causes: Vec<_> = grounds.failures().iter().map(|failure| &failure.cause).collect();
        let due = match faults.contains(&true) {
            true => (Verdict::Fail, vec![&cause]),
            false => (Verdict::Pass, Vec::new()),
        };
        assert_eq!((grounds.verdict(), causes), due, "{} {faults:?}: {grounds:?}", requirement.id);
    }
}
