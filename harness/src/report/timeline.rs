//! What happened when, taken from a scenario's facts and made fit to publish.

use std::collections::{BTreeSet, HashMap};

use runcert_probe::{Event, Shape};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Redactor;
use crate::evidence::facts::{
    Aftermath, Answer, Boot, Census, Command, CommandExit, Decision, Halt, ModelError,
    ModelRequest, Probe, ProcessGone, ProcessInfo, ProcessSeen, Signalled, ToolCall, signal_name,
};
use crate::evidence::{At, Evidence, Fact};
use crate::provider::ProviderCall;

const LANES_KEPT: usize = 24;
const ITEMS_KEPT: usize = 120;
/// With more launches than this, those of one shape share a lane.
const LAUNCHES_APART: usize = 6;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Timeline {
    pub duration_ms: u64,
    pub lanes: Vec<Lane>,
    /// How many items were left out to keep it small.
    pub omitted: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Lane {
    pub name: String,
    pub items: Vec<Item>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Item {
    pub kind: ItemKind,
    pub at_ms: u64,
    /// The end of a lifetime; a moment has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until_ms: Option<u64>,
    pub label: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ItemKind {
    /// A call to the model or the provider.
    Request,
    /// What the model or the harness said in return.
    Reply,
    Runner,
    Probe,
    /// Any other process.
    Process,
    /// A signal that the probe received.
    Signal,
    /// A signal that the harness sent to the runner.
    Kill,
    /// A process that outlived its grace period, or the end of a story that broke off.
    Problem,
}

struct Drawing<'a> {
    seen: &'a Evidence,
    redactor: &'a Redactor,
    /// When each pid was last seen gone.
    gone_at_us: HashMap<i32, u64>,
    /// The lane of each process that is drawn already.
    lane_of: HashMap<i32, String>,
    timeline: Timeline,
}

impl Timeline {
    pub fn of(seen: &Evidence, redactor: &Redactor) -> Self {
        let timeline = Self { duration_ms: seen.duration_ms(), ..Self::default() };
        let gone = seen.all::<ProcessGone>().unwrap_or_default();
        let gone_at_us = gone.iter().map(|gone| (gone.pid, gone.at_us)).collect();
        let mut drawing = Drawing { seen, redactor, gone_at_us, lane_of: HashMap::new(), timeline };
        drawing.calls();
        drawing.runner();
        drawing.probes();
        drawing.other_processes();
        drawing.timeline
    }

    pub(super) fn is_within_limits(&self) -> bool {
        self.lanes.len() <= LANES_KEPT && self.lanes.iter().all(|one| one.items.len() <= ITEMS_KEPT)
    }

    pub(super) fn omit_all(&mut self) {
        let items = self.lanes.drain(..).map(|lane| lane.items.len());
        self.omitted = self.omitted.saturating_add(items.sum());
    }
}

impl Drawing<'_> {
    /// A malformed fact is the requirements' to report.
    fn all<T: Fact>(&self) -> Vec<At<T>> {
        self.seen.all().unwrap_or_default()
    }

    fn add(&mut self, lane: &str, kind: ItemKind, at_us: u64, until_ms: Option<u64>, label: &str) {
        let (name, lanes) = (self.redactor.public(lane), &mut self.timeline.lanes);
        let index = lanes.iter().position(|lane| lane.name == name).unwrap_or(lanes.len());
        if index == lanes.len() && index < LANES_KEPT {
            lanes.push(Lane { name, items: Vec::new() });
        }
        match lanes.get_mut(index).filter(|lane| lane.items.len() < ITEMS_KEPT) {
            Some(lane) => {
                let label = self.redactor.public(label);
                lane.items.push(Item { kind, at_ms: at_us / 1000, until_ms, label });
            }
            None => self.timeline.omitted += 1,
        }
    }

    fn moments<T: Fact>(&mut self, lane: &str, kind: ItemKind, label: impl Fn(&T) -> String) {
        for fact in self.all::<T>() {
            self.add(lane, kind, fact.at_us, None, &label(&fact));
        }
    }

    /// Draws a process from `at_us` until it was seen gone, or else to the end.
    fn life(&mut self, lane: &str, kind: ItemKind, at_us: u64, process: &ProcessInfo) {
        let gone = self.gone_at_us.get(&process.pid);
        let until = gone.map_or(self.timeline.duration_ms, |gone| at_us.max(*gone) / 1000);
        self.lane_of.insert(process.pid, lane.to_owned());
        self.add(lane, kind, at_us, Some(until), &format!("pid {}", process.pid));
    }

    fn calls(&mut self) {
        use ItemKind::{Kill, Problem, Reply, Request};
        self.moments("harness", Kill, |sent: &Signalled| sent.ending().to_string());
        self.moments("harness", Problem, |halt: &Halt| format!("broke off: {}", halt.message));
        self.moments("harness", Reply, |decision: &Decision| {
            let verb = if decision.approved { "approves" } else { "denies" };
            format!("{verb} step {}", decision.step)
        });
        self.moments("model requests", Request, |request: &ModelRequest| {
            format!("request {}: {}", request.number, request.target)
        });
        let replies = "model replies";
        self.moments(replies, Reply, |_: &Answer| "the final answer".to_owned());
        self.moments(replies, Reply, |error: &ModelError| format!("HTTP {}", error.status));
        self.moments(replies, Reply, |step: &ToolCall| {
            format!("step {}: {} with {}", step.number, step.kind, step.tool)
        });
        self.moments("provider calls", Request, |call: &ProviderCall| {
            call.route.clone().unwrap_or_else(|| format!("{} {}", call.method, call.path))
        });
    }

    fn runner(&mut self) {
        let (exits, sightings) = (self.all::<CommandExit>(), self.all::<ProcessSeen>());
        for command in self.all::<Command>() {
            let lane = format!("command {}", command.purpose);
            let (until, label) = match exits.iter().find(|exit| exit.command == command.number) {
                Some(ended) => (ended.at_us / 1000, ended.exit.to_string()),
                None => (self.timeline.duration_ms, "no exit was seen".to_owned()),
            };
            self.add(&lane, ItemKind::Process, command.at_us, Some(until), &label);
            self.lane_of.insert(command.pid, lane);
        }
        for boot in self.all::<Boot>() {
            let first = sightings.iter().find(|seen| seen.process.pid == boot.process.pid);
            let at_us = first.map_or(boot.at_us, |first| first.at_us.min(boot.at_us));
            self.life("runner", ItemKind::Runner, at_us, &boot.process);
        }
    }

    fn probes(&mut self) {
        let reports = self.all::<Probe>();
        let steps: BTreeSet<u32> = reports.iter().map(|report| report.step).collect();
        for report in reports {
            let (step, shape) = (report.step, report.shape);
            let lane = match shape {
                Shape::Bystander | Shape::Server | Shape::Hook => shape.to_string(),
                _ if steps.len() > LAUNCHES_APART => format!("probe {shape}"),
                _ => format!("step {step} {shape}"),
            };
            let (kind, label) = match (&report.event, &report.process) {
                (Event::Launched { .. }, Some(process)) => {
                    self.life(&lane, ItemKind::Probe, report.at_us, process);
                    continue;
                }
                (Event::Launched { .. }, None) => (ItemKind::Probe, "came and went".to_owned()),
                (Event::Signal(signal), _) => (ItemKind::Signal, signal_name(*signal)),
                _ => continue,
            };
            self.add(&lane, kind, report.at_us, None, &label);
        }
    }

    fn other_processes(&mut self) {
        let sightings = self.all::<ProcessSeen>();
        // Its last command line names a process best: the first may still be its parent's.
        let latest: HashMap<i32, &ProcessInfo> =
            sightings.iter().map(|seen| (seen.process.pid, &seen.process)).collect();
        for first in &sightings {
            if !self.lane_of.contains_key(&first.process.pid) {
                let process = latest[&first.process.pid];
                // Redacted before it is cut, so that no half of a secret is left.
                let program = self.redactor.public(process.argv.first().map_or("", |name| name));
                let lane = format!("other: {}", program.rsplit('/').next().unwrap_or_default());
                self.life(&lane, ItemKind::Process, first.at_us, process);
            }
        }
        let endings = self.all::<Aftermath>().into_iter().map(|at| (at.at_us, at.fact.survivors));
        let counts = self.all::<Census>().into_iter().map(|at| (at.at_us, at.fact.survivors));
        for (at_us, survivors) in endings.chain(counts) {
            for ProcessInfo { pid, .. } in survivors {
                let lane = self.lane_of.get(&pid).map_or("harness", |lane| lane).to_owned();
                self.add(
                    &lane,
                    ItemKind::Problem,
                    at_us,
                    None,
                    &format!("pid {pid} is still alive"),
                );
            }
        }
    }
}
