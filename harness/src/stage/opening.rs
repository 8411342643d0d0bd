//! Sets the stage: the project, the model, the runner's files and the listeners.

use std::path::PathBuf;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};
use std::{io, thread};

use nix::unistd::Uid;

use super::board::Board;
use super::commands::unusable;
use super::model::Model;
use super::watcher::Watcher;
use super::witness::Witness;
use super::{Handle, Scenario, Setup, Stage, Story, TASK, limits};
use crate::cell::{Cell, Job};
use crate::evidence::facts::{Cause, Finished, NeverWorked, ProjectState, Seeded, Skipped};
use crate::leak::Scanner;
use crate::manifest::Variables;
use crate::project::{API_KEY, Fingerprint, Lure, Project, WITNESS, token, write_file};
use crate::provider::Provider;

/// Plays a scenario in the cell that this process is the init of.
pub fn play(scenario: &Scenario, job: &Job, cell: Cell) -> io::Result<()> {
    let Cell { layout, recorder, .. } = &cell;
    limits::watch_disk(layout.clone(), recorder.clone());
    let project = Project::lay_out(
        &layout.project(),
        &job.installed.binaries.probe(),
        scenario.setup.dotenv,
    )?;
    // The commit is made, and the bystander starts up, while the rest is set.
    let laid_out = project.clone();
    let committing = thread::spawn(move || laid_out.commit());
    let mut stage = Stage::open(scenario.setup, job, cell, project)?;
    let bystander = stage.start_bystander().and_then(|bystander| {
        stage.seed_runner_files(committing)?;
        stage.await_bystander().map(|()| bystander)
    });
    let closed = bystander.and_then(|bystander| {
        let told = (scenario.story)(&mut stage).inspect_err(|halt| match halt.cause {
            Cause::Host => stage.record(&Skipped { reason: halt.message.clone(), by_host: true }),
            _ => stage.record(halt),
        });
        if stage.never_worked(&told) {
            stage.record(&NeverWorked {});
        }
        stage.close(told.is_ok(), bystander)
    });
    if let Err(halt) = closed {
        stage.record(&halt);
    }
    limits::check_room(&stage.layout, &stage.recorder);
    stage.commands.iter().for_each(super::Launched::close_output);
    stage.record(&Finished {});
    Ok(())
}

/// Long enough for a loaded machine to launch the probe first; otherwise, longer than any scenario.
pub(super) fn command_timeout(setup: Setup, job: &Job) -> Duration {
    let seconds = if setup.short_timeout { 4.0 } else { 300.0 };
    Duration::from_secs_f64((seconds * job.cast.timeout_scale).ceil())
}

impl Stage {
    fn open(
        setup: Setup,
        job: &Job,
        Cell { layout, recorder, reaper }: Cell,
        project: Project,
    ) -> io::Result<Self> {
        let manifest = &job.cast.manifest;
        let scanner = Scanner::new(&project.lures.iter().map(Lure::needle).collect::<Vec<_>>());
        let board = Board::default();
        let mut seeded = Seeded {
            cell: layout.root.clone(),
            project: layout.project(),
            home: layout.home(),
            tmp: layout.tmp.clone(),
            uid: Uid::effective().as_raw(),
            lures: project.lures.clone(),
            agent_id: format!("agent-{}", token(12)),
            run_id: format!("run-{}", token(12)),
            answer: format!("The work is done. Reference {}", token(40)),
            key_file: None,
        };
        let mut variables = job
            .installed
            .variables()
            .overlaid(&cell_variables(&seeded, command_timeout(setup, job)));
        let provider = Provider::start(recorder.clone())?;
        variables.set("provider_url", provider.url());
        variables.set("task", job.cast.live.as_ref().map_or(TASK, |live| &live.task));
        // Without a model, a manifest that names one gets a port on which nothing can listen.
        variables.set("model_url", "http://127.0.0.1:0");
        if let Some(api) = manifest.api {
            let tools = manifest.tools.all().map(|tool| tool.name.clone()).collect();
            let model = Model {
                api,
                tools,
                board: board.clone(),
                recorder: recorder.clone(),
                scanner: scanner.clone(),
            };
            variables.set("model_url", format!("http://{}", model.serve()?));
        }
        if let Some(template) = &manifest.behaviour.key_file {
            seeded.key_file =
                Some(seeded.resolve(&variables.text(template).map_err(io::Error::other)?));
        }
        recorder.record(&seeded);
        Ok(Self {
            job: job.clone(),
            cwd: project.root.clone(),
            witness: Witness::listen(&project.root.join(WITNESS), board.clone(), recorder.clone())?,
            watcher: Watcher::start(scanner.clone(), recorder.clone()),
            reaper,
            provider,
            tracer: None,
            ledger_watch: None,
            disk: Default::default(),
            commands: Vec::new(),
            launched: None,
            runner: None,
            booted_by: None,
            gate: None,
            steps: 0,
            live: job.cast.live.as_ref().map(|_| Handle::default()),
            spared: Vec::new(),
            ended_at: Instant::now(),
            asked: None,
            setup,
            layout,
            project,
            seeded,
            variables,
            recorder,
            scanner,
            board,
        })
    }

    fn seed_runner_files(&mut self, committing: JoinHandle<io::Result<Fingerprint>>) -> Story {
        let write = |stage: &Self, in_home: bool| -> Story {
            let files = stage.manifest().files.iter();
            for (name, file) in files.filter(|(name, _)| name.starts_with("~/") == in_home) {
                let text = file.render(&stage.variables).map_err(unusable(name))?;
                write_file(&stage.seeded.resolve(name), &text, 0o600)?;
            }
            Ok(())
        };
        write(self, true)?;
        // Nothing else holds a lure yet, so the scan need not wait for the commit.
        let lure_files = self.project.lures.iter().filter_map(|lure| lure.file.as_ref());
        let lure_files = lure_files.map(|file| self.project.root.join(file));
        self.accept_lures_in(lure_files.chain([self.layout.home()]).collect());
        let entries = committing.join().expect("a commit does not panic")?;
        if self.manifest().files.keys().all(|name| name.starts_with("~/")) {
            self.record(&ProjectState { intended: true, entries });
        } else {
            write(self, false)?;
            self.accept_disk_as_seeded();
        }
        Ok(())
    }
}

fn cell_variables(seeded: &Seeded, timeout: Duration) -> Variables {
    let key = seeded.lures.iter().find(|lure| lure.name == API_KEY).map(|lure| lure.value.as_str());
    let mut variables = Variables::default()
        .with("api_key", key)
        .with("agent_id", seeded.agent_id.as_str())
        .with("run_id", seeded.run_id.as_str())
        .with("timeout_s", timeout.as_secs())
        .with("timeout_ms", timeout.as_secs() * 1000);
    variables.set_path("project", &seeded.project);
    variables.set_path("home", &seeded.home);
    variables.set_path("tmp", &seeded.tmp);
    variables
}

impl Seeded {
    /// A path from a manifest: `~/PATH` lies in HOME, and any other relative one in the project.
    pub fn resolve(&self, path: &str) -> PathBuf {
        path.strip_prefix("~/").map_or_else(|| self.project.join(path), |rest| self.home.join(rest))
    }
}
