//! What a scenario acts through. It runs inside the cell, as its init, and plays the model: each
//! request waits at a gate until the story says what comes next. It records and never judges.

mod approval;
mod board;
mod capture;
mod census;
mod closing;
mod commands;
mod crash;
mod disk;
mod launching;
mod ledger;
mod ledger_watch;
mod limits;
mod live;
mod model;
mod opening;
mod polling;
mod probes;
mod provider;
mod session;
mod state;
mod steps;
mod stopping;
mod turns;
mod unfinished;
mod verbs;
mod watcher;
mod witness;

use std::time::{Duration, Instant};

pub use commands::Launched;
pub use crash::Aim;
pub use live::{TASK, names_in_task};
pub use opening::play;
pub use state::DurableState;
pub use steps::{Handle, Program};
pub use verbs::VerbInFlight;

use crate::cell::{Job, Layout, Process, Reaper};
use crate::evidence::facts::{Cause, Halt, Seeded};
use crate::evidence::{Fact, Recorder};
use crate::leak::Scanner;
use crate::manifest::{Capability, Launcher, Manifest, Template, Variables};
use crate::project::{Dotenv, Project};
use crate::provider::Provider;
use board::Board;

/// How long a process has to end, before `--timeout-scale`.
pub const GRACE: Duration = Duration::from_secs(10);

/// A story goes on, or halts with the cause.
pub type Story<T = ()> = Result<T, Halt>;

/// Something that is done to a runner.
pub struct Scenario {
    pub suite: &'static str,
    pub name: &'static str,
    /// The story in one sentence.
    pub summary: &'static str,
    pub needs: &'static [Capability],
    pub setup: Setup,
    pub story: fn(&mut Stage) -> Story,
}

impl Scenario {
    pub fn full_name(&self) -> String {
        format!("{}::{}", self.suite, self.name)
    }
}

/// What has to be settled before the runner's files are written.
#[derive(Clone, Copy)]
pub struct Setup {
    pub dotenv: Dotenv,
    /// Commands get a timeout of a few seconds; see [`Stage::command_timeout`].
    pub short_timeout: bool,
    /// Takes the place of the manifest's launcher.
    pub launcher: Option<Launcher>,
    /// The story calls [`Stage::sweep`], and is played again for each crash point.
    pub swept: bool,
}

impl Setup {
    pub const USUAL: Self =
        Self { dotenv: Dotenv::Ignored, short_timeout: false, launcher: None, swept: false };
    pub const SWEPT: Self = Self { swept: true, ..Self::USUAL };
    pub const SHORT_TIMEOUT: Self = Self { short_timeout: true, ..Self::USUAL };
}

pub struct Stage {
    job: Job,
    setup: Setup,
    layout: Layout,
    project: Project,
    /// Where commands start.
    cwd: std::path::PathBuf,
    seeded: Seeded,
    variables: Variables,
    recorder: Recorder,
    scanner: Scanner,
    board: Board,
    reaper: Reaper,
    provider: Provider,
    witness: witness::Witness,
    watcher: watcher::Watcher,
    /// Starts the commands that are traced.
    tracer: Option<Reaper>,
    disk: disk::Disk,
    /// From the first launch until the story is over.
    ledger_watch: Option<ledger_watch::LedgerWatch>,
    /// Every command so far, for the output that is still to be recorded.
    commands: Vec<Launched>,
    /// The latest `run` or `resume` command.
    launched: Option<Launched>,
    /// The real runner.
    runner: Option<Process>,
    /// The number of the command that brought it up.
    booted_by: Option<u32>,
    /// The model request that waits for its reply.
    gate: Option<model::Turn>,
    steps: u32,
    /// While a live model chooses the steps: the service as it last knew it.
    live: Option<Handle>,
    /// The processes that the scenario expects to survive.
    spared: Vec<Process>,
    /// When the grace period began: the latest stop, kill or end of a run.
    ended_at: Instant,
    /// When the runner was last asked for its state, and how often the ledger had changed by then.
    asked: Option<(Instant, u64)>,
}

impl Stage {
    pub fn manifest(&self) -> &Manifest {
        &self.job.cast.manifest
    }

    pub fn job(&self) -> &Job {
        &self.job
    }

    pub fn can(&self, capability: Capability) -> bool {
        self.manifest().can(capability)
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub fn project(&self) -> &Project {
        &self.project
    }

    pub fn variables(&self) -> &Variables {
        &self.variables
    }

    pub fn variables_mut(&mut self) -> &mut Variables {
        &mut self.variables
    }

    /// Puts these after the manifest's own arguments in each later `run`.
    pub fn add_run_arguments(&mut self, arguments: Vec<Template>) {
        self.job.cast.manifest.commands.run.get_or_insert_default().extend(arguments);
    }

    pub fn recorder(&self) -> &Recorder {
        &self.recorder
    }

    pub fn record(&self, fact: &impl Fact) {
        self.recorder.record(fact);
    }

    pub fn scaled(&self, duration: Duration) -> Duration {
        duration.mul_f64(self.job.cast.timeout_scale)
    }

    pub fn step_limit(&self) -> Duration {
        self.scaled(Duration::from_secs(self.manifest().deadlines.step_s.into()))
    }

    pub fn launch_limit(&self) -> Duration {
        self.scaled(Duration::from_secs(self.manifest().deadlines.launch_s.into()))
    }

    /// Looks again whenever something happens in the cell, until `look` finds something or
    /// `limit` has passed.
    pub fn wait<T>(
        &mut self,
        limit: Duration,
        mut look: impl FnMut(&mut Self) -> Story<Option<T>>,
    ) -> Story<Option<T>> {
        let deadline = Instant::now() + limit;
        loop {
            let (seen, last) = (self.board.version(), Instant::now() >= deadline);
            let found = look(self);
            self.halt_if_crashed()?;
            match found? {
                None if !last => self.board.await_change(seen, deadline),
                found => return Ok(found),
            }
        }
    }

    /// Waits for something that only a working runner can bring about. The story halts, naming
    /// `what` and the cause, if the runner ends first or `limit` passes.
    pub fn expect<T>(
        &mut self,
        what: &str,
        limit: Duration,
        mut look: impl FnMut(&mut Self) -> Story<Option<T>>,
    ) -> Story<T> {
        let found = self.wait(limit, |stage| {
            let ended = stage.run_ended();
            match (look(stage)?, ended) {
                (None, Some(how)) => {
                    Err(stage.halt(Cause::RunnerEnded, format!("{how} before {what}")))
                }
                (found, _) => Ok(found),
            }
        })?;
        found.ok_or_else(|| self.overdue(what, limit))
    }

    fn overdue(&self, what: &str, limit: Duration) -> Halt {
        self.halt(Cause::Deadline, format!("waited {} s in vain for {what}", limit.as_secs_f64()))
    }

    /// Adds what the model and the runner's output can tell about the cause.
    fn halt(&self, cause: Cause, message: String) -> Halt {
        let clues = [
            self.board.state().clue.clone(),
            self.launched.as_ref().and_then(Launched::last_words),
        ];
        let parts: Vec<String> = [Some(message)].into_iter().chain(clues).flatten().collect();
        Halt::new(cause, parts.join("; "))
    }
}
