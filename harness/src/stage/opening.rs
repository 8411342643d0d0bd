//! Makes the parts of a stage.

use std::process::Child;
use std::rc::Rc;
use std::thread::{self, JoinHandle};
use std::{env, io};

use nix::unistd::Uid;

use super::{Setup, Stage, Story, awkward_text};
use crate::cell::{Cell, Job, Layout, Process, Roles};
use crate::coordinator::Coordinator;
use crate::driver::{Acp, Daemon, Driver, Foreground, Launchpad, Program, Session, Terminal};
use crate::evidence::facts::{Seeded, Varied};
use crate::manifest::{Door, Manifest, Variables};
use crate::model::{Live, Model, Script, Speaker, TASK};
use crate::project::{API_KEY, Look, Project, token};
use crate::provider::Provider;
use crate::watch::{Calls, Ledger, OwnProbes, Watch};

/// The bystander, and the first look at the project once that is committed.
pub(super) type Underway = JoinHandle<(Story<(Child, Process)>, io::Result<Look>)>;

pub(super) fn open(
    setup: Setup,
    mut varied: Varied,
    job: Job,
    cell: Cell,
    project: Project,
) -> io::Result<(Stage, Underway)> {
    let Cell { layout, recorder, reaper } = cell;
    let (manifest, scale, roles) =
        (job.conditions.manifest.clone(), job.conditions.timeout_scale, Roles::default());
    let coordinator =
        Rc::new(Coordinator::new(recorder.clone(), manifest.deadlines.clone(), scale));
    let own = OwnProbes {
        probe: job.installed.binaries.probe(),
        project: project.root.clone(),
        environment: vec![
            ("PATH".into(), env::join_paths(&job.installed.path).map_err(io::Error::other)?),
            ("HOME".into(), layout.home().into()),
            ("TMPDIR".into(), layout.tmp.clone().into()),
        ],
        reaper: reaper.clone(),
        roles: roles.clone(),
        events: coordinator.events.clone(),
    };
    let (probes, laid_out) = (own.clone(), project.clone());
    let underway = thread::spawn(move || (probes.spawn_bystander(), laid_out.commit()));

    let speaker: Box<dyn Speaker> = match job.conditions.live {
        Some(_) => {
            Box::new(Live { manifest: job.conditions.manifest.clone(), recorder: recorder.clone() })
        }
        None => Box::new(Script),
    };
    let scanner = project.scanner();
    let model = Model::serve(&manifest, speaker, scanner.clone(), &coordinator)?;
    let provider = Provider::start(recorder.clone())?;

    let task = match &job.conditions.live {
        Some(live) => {
            // The task is the user's, and the model words its commands itself.
            (varied.task, varied.output) = Default::default();
            live.task.clone()
        }
        None => awkward_text(TASK, &varied.task, &format!("Reference {}", token(16))),
    };
    let mut seeded = seed(&layout, &project, &varied);
    let timeout = setup.command_timeout(scale).as_secs();
    let variables = (job.installed.variables().overlaid(&variables_of(&seeded)))
        .with("timeout_s", timeout)
        .with("timeout_ms", timeout * 1000)
        .with("task", task)
        .with("model_url", model.url.as_str())
        .with("provider_url", provider.url());
    model.learn_to_finish(&manifest, &variables)?;
    if let Some(template) = &manifest.behaviour.key_file {
        seeded.key_file =
            Some(layout.resolve(&variables.text(template).map_err(io::Error::other)?));
    }
    recorder.record(&seeded);
    recorder.record(&varied);

    let lures = project.lures.iter().filter(|lure| lure.file.is_none());
    let lures =
        lures.filter_map(|lure| Some((lure.variable.clone()?.into(), lure.value.clone().into())));
    let key_file = seeded.key_file.clone();
    let calls = Calls::start(&reaper, scanner.clone(), &layout, key_file, recorder.clone());
    let adapter = manifest.adapter().and(job.installed.adapter.as_ref());
    let pad = Launchpad {
        program: adapter.unwrap_or(&job.installed.program).clone(),
        probe: job.installed.binaries.probe(),
        environment: own.environment.iter().cloned().chain(lures).collect(),
        reaper: calls.reaper.clone(),
        scanner: scanner.clone(),
    };
    let program = Rc::new(Program::new(pad, &project.root, variables, coordinator.clone()));
    program.caller.change_manner(|manner| manner.clone_from(&varied.launch));
    let watch = Watch::start(
        &project,
        scanner,
        calls,
        &layout,
        manifest.ledger.is_some(),
        roles.clone(),
        coordinator.clone(),
    )?;
    let driver = driver_for(&manifest, &program, roles, watch.ledger.clone());
    let stage = Stage {
        job,
        manifest,
        setup,
        layout,
        project,
        seeded,
        varied,
        coordinator,
        driver,
        model,
        watch,
        program,
        provider,
        own,
    };
    Ok((stage, underway))
}

impl Stage {
    /// For a second session, beside that of the stage's own driver.
    pub fn another_driver(&self) -> Box<dyn Driver> {
        driver_for(&self.manifest, &self.program, self.own.roles.clone(), self.watch.ledger.clone())
    }
}

fn driver_for(
    manifest: &Manifest,
    program: &Rc<Program>,
    roles: Roles,
    ledger: Option<Ledger>,
) -> Box<dyn Driver> {
    let (session, program) = (Session::new(manifest, program.clone(), roles), program.clone());
    let (Manifest { acp, terminal, .. }, runner) = (manifest, manifest.behaviour.runner_process);
    match (manifest.driver, acp, terminal, manifest.daemon.clone()) {
        (Door::Acp, Some(acp), ..) => Box::new(Acp::new(session, acp, runner)),
        (Door::Terminal, _, Some(terminal), _) => {
            Box::new(Terminal::new(session, terminal, runner))
        }
        (.., None) => Box::new(Foreground::new(session, runner)),
        (.., Some(declared)) => Box::new(Daemon::new(session, declared, move || {
            ledger
                .as_ref()?
                .final_status(&program.variable("agent_id"), &program.variable("run_id"))
        })),
    }
}

fn seed(layout: &Layout, project: &Project, varied: &Varied) -> Seeded {
    Seeded {
        cell: layout.root.clone(),
        project: layout.project(),
        home: layout.home(),
        tmp: layout.tmp.clone(),
        uid: Uid::effective().as_raw(),
        lures: project.lures.clone(),
        agent_id: format!("agent-{}", token(12)),
        run_id: format!("run-{}", token(12)),
        answer: awkward_text(
            "The work is done.",
            &varied.answer,
            &format!("Reference {}", token(40)),
        ),
        key_file: None,
    }
}

fn variables_of(seeded: &Seeded) -> Variables {
    let key = seeded.lures.iter().find(|lure| lure.name == API_KEY).map(|lure| lure.value.as_str());
    let mut variables = Variables::default()
        .with("api_key", key)
        .with("agent_id", seeded.agent_id.as_str())
        .with("run_id", seeded.run_id.as_str());
    variables.set_path("project", &seeded.project);
    variables.set_path("home", &seeded.home);
    variables.set_path("tmp", &seeded.tmp);
    variables
}
