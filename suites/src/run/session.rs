//! A runner, found and ready to be played against.

use std::num::NonZeroUsize;
use std::path::Path;
use std::{env, fs, io};

use runcert_harness::cell::{
    Binaries, Cells, Installed, Interrupt, Isolation, Job, NotInstalled, package_sha256,
};
use runcert_harness::evidence::facts::{Conditions, Skipped};
use runcert_harness::evidence::{self, Store, sha256_file};
use runcert_harness::manifest::{Capability, Door, Manifest, Source};
use runcert_harness::report::printable;
use runcert_harness::stage::Scenario;
use runcert_harness::trace::Sweep;
use runcert_manifests::MANIFESTS;
use runcert_scenarios::stories::{self, Step};

use super::isolation::{folder_for_cells, settle_isolation};
use super::progress::Progress;
use super::slots::Slots;
use super::{Options, RunnerOptions};
use crate::judge::{PACKAGE_RECORD, Play, RunRecord};
use crate::runners::{self, Release};
use crate::sweep::Try;
use crate::{Error, story_file};

pub struct Session {
    /// The runner's name, with its version and its driver if those were asked for.
    pub(crate) label: String,
    /// What every scenario's job has in common.
    job: Job,
    /// The run as it stands before anything is played.
    record: RunRecord,
    pub(crate) slots: Slots,
    pub(crate) progress: Progress,
    cells: Cells,
    pub interrupt: Interrupt,
}

/// The programs that were built or installed together with `runcert`.
pub fn binaries_beside(runcert: &Path) -> Binaries {
    Binaries { runners: runners::folder(), folder: runcert.parent().unwrap_or(runcert).to_owned() }
}

/// The words with which the user started this run.
pub(crate) fn invoked_as() -> String {
    env::var("RUNCERT_INVOKED_AS").unwrap_or_else(|_| "runcert run".to_owned())
}

/// The manifest that `--runner` names, and the release if it names one too.
pub(super) fn source_of(runner: &str) -> Result<(Source, Option<Release>), Error> {
    let release = Release::in_flag(runner)?;
    let source = Source::find(release.as_ref().map_or(runner, |it| &it.manifest), MANIFESTS)?;
    Ok((source, release))
}

/// The manifest, set to the driver that the run has chosen.
pub(super) fn load(source: &Source, options: &RunnerOptions) -> Result<Manifest, Error> {
    let mut manifest = source.load(MANIFESTS)?;
    manifest.driver = options.driver.unwrap_or(manifest.driver);
    let (door, name) = (manifest.driver, printable(&manifest.name));
    match door {
        Door::Acp if manifest.acp.is_none() => {}
        Door::Terminal if manifest.terminal.is_none() => {}
        _ => return Ok(manifest),
    }
    Err(Error::Usage(format!(
        "--driver {door} needs `[{door}]`, which the manifest of {name} lacks"
    )))
}

/// Says how to get the adapter that `manifest` needs, if that is missing.
fn missing_adapter(manifest: &Manifest, installed: &Installed) -> Option<Error> {
    let named = manifest.adapter().filter(|_| installed.adapter.is_none())?;
    let program = installed.variables().text(named).unwrap_or_default().into();
    Some(with_remedy(NotInstalled::Program { program }, &installed.binaries.runners, None))
}

/// Says how to get a program that is missing among the copies of released runners.
fn with_remedy(missing: NotInstalled, runners: &Path, release: Option<&Release>) -> Error {
    let NotInstalled::Program { program } = &missing else { return missing.into() };
    let Some(name) = program.strip_prefix(runners).ok().and_then(|rest| rest.iter().next()) else {
        return missing.into();
    };
    let name = release.map_or_else(|| name.to_string_lossy().into_owned(), Release::to_string);
    let tool = if invoked_as().starts_with("cargo xtask") { "cargo xtask" } else { "runcert" };
    Error::Usage(format!(
        "{name} is not installed in {}; run `{tool} runners install {name}`, or give your own \
         copy with --bin",
        runners::folder().display()
    ))
}

impl Session {
    pub fn prepare(
        options: &RunnerOptions,
        binaries: &Binaries,
        interrupt: Interrupt,
    ) -> Result<Self, Error> {
        let (source, release) = source_of(&options.runner)?;
        let (manifest, mut binaries) = (load(&source, options)?, binaries.clone());
        if let Some(release) = &release {
            binaries.runners = release.root(&binaries.runners);
        }
        let installed =
            Installed::find(&manifest, &source.folder, &binaries, options.bin.as_deref())
                .map_err(|missing| with_remedy(missing, &binaries.runners, release.as_ref()))?;
        // The pin may have moved since it was installed.
        if let Some(release) = release.as_ref().filter(|_| options.bin.is_none())
            && !release.is_in(&runners::folder())
        {
            let program = installed.program;
            return Err(with_remedy(
                NotInstalled::Program { program },
                &binaries.runners,
                Some(release),
            ));
        }
        missing_adapter(&manifest, &installed).map_or(Ok(()), Err)?;
        let label = match (
            if release.is_some() { &options.runner } else { &manifest.name },
            manifest.driver,
        ) {
            (name, Door::Headless) => name.clone(),
            (name, door) => format!("{name}.{door}"),
        };
        let temp_base = folder_for_cells()?;

        let seed = options.seed.unwrap_or_else(|| rand::random::<u32>().into());
        let timeout_scale = options.timeout_scale;
        let conditions = Conditions {
            scenario: String::new(),
            manifest: manifest.into(),
            isolation: Isolation::Namespaces,
            seed,
            timeout_scale,
            sweep: Sweep::default(),
            power_cuts: None,
            live: None,
        };
        let mut job = Job {
            conditions,
            installed,
            temp_base,
            hidden: Vec::new(),
            keep: options.keep,
            rehearsal: false,
            lists_lookups: false,
            steps: Vec::new(),
            upstream: None,
        };
        let isolation_note = settle_isolation(&mut job, options.isolation)?;
        options.live.apply(&mut job)?;

        let (manifest, program) = (&job.conditions.manifest, &job.installed.program);
        let record = RunRecord {
            format: evidence::FORMAT,
            runcert_version: env!("CARGO_PKG_VERSION").to_owned(),
            runner: manifest.name.clone(),
            binary_sha256: sha256_file(program)
                .unwrap_or_else(|error| format!("unreadable: {}", error.kind())),
            manifest_sha256: source.sha256,
            contract: manifest.contract,
            capabilities: manifest.through(manifest.driver, &[Capability::Approval]).capabilities(),
            driver: manifest.driver,
            isolation: job.conditions.isolation,
            isolation_note,
            seed,
            command: (invoked_as(), options.flags(Some(seed))),
            plays: Vec::new(),
            elsewhere: Default::default(),
            baseline: None,
            interrupted: None,
            explored: None,
        };
        Ok(Self {
            label,
            job,
            record,
            slots: Slots::new(Some(NonZeroUsize::MAX)),
            progress: Progress::default(),
            cells: Cells::default(),
            interrupt,
        })
    }

    /// The same for what `options` select, which may be a story file. That names its own seed and
    /// driver, unless a flag does.
    pub(super) fn for_run(
        options: &Options,
        binaries: &Binaries,
        interrupt: Interrupt,
    ) -> Result<Self, Error> {
        let Some(path) = &options.story else {
            return Self::prepare(&options.runner, binaries, interrupt);
        };
        let (story, mut runner) = (story_file::read(path)?, options.runner.clone());
        (runner.seed, runner.driver) =
            (runner.seed.or(story.file.seed), runner.driver.or(story.file.driver));
        story.fits(&load(&source_of(&runner.runner)?.0, &runner)?)?;
        let mut session = Self::prepare(&runner, binaries, interrupt)?;
        session.job.steps = as_values(&story.file.step);
        session.label += "-story";
        session.record.command.1.insert_str(0, &format!("{} ", story_file::flag_for(path)));
        Ok(session)
    }

    pub(crate) fn with_jobs(self, jobs: Option<NonZeroUsize>) -> Self {
        Self { slots: Slots::new(jobs), ..self }
    }

    pub fn manifest(&self) -> &Manifest {
        &self.job.conditions.manifest
    }

    pub fn job(&self) -> &Job {
        &self.job
    }

    pub fn record_of(&self, plays: Vec<Play>) -> RunRecord {
        RunRecord {
            plays,
            interrupted: self.interrupt.signal().map(|signal| signal as i32),
            ..self.record.clone()
        }
    }

    /// Plays a scenario, or notes why not, and leaves the evidence in `folder` of `out`.
    pub fn play(&self, scenario: &Scenario, out: &Path, folder: &str) -> io::Result<()> {
        // The version is asked for beside the plays, so a large package holds up none of them.
        if folder == crate::judge::VERSION_EVIDENCE {
            let digest = package_sha256(&self.job.installed, self.manifest());
            fs::write(out.join(PACKAGE_RECORD), digest)?;
        }
        self.record(self.job.clone(), scenario, out, folder, || self.slots.take())
    }

    /// The same for one play of a sweep.
    pub fn play_as(&self, scenario: &Scenario, tried: &Try, out: &Path) -> io::Result<()> {
        let mut job = self.job.clone();
        (job.conditions.sweep, job.conditions.power_cuts) =
            (tried.sweep.clone(), tried.power_cuts.clone());
        self.record(job, scenario, out, &tried.folder, || self.slots.take())
    }

    /// Plays these steps with the text and the launch of `seed`. The caller holds a slot.
    pub(crate) fn play_story(
        &self,
        steps: &[Step],
        seed: u64,
        out: &Path,
        folder: &str,
    ) -> io::Result<()> {
        let mut job = Job { steps: as_values(steps), ..self.job.clone() };
        job.conditions.seed = seed;
        self.record(job, &stories::SCENARIO, out, folder, || ())
    }

    /// `admit` is called if a cell is needed, and what it gives is kept for as long as that.
    fn record<T>(
        &self,
        mut job: Job,
        scenario: &Scenario,
        out: &Path,
        folder: &str,
        admit: impl FnOnce() -> T,
    ) -> io::Result<()> {
        job.conditions.scenario = scenario.full_name();
        job.hidden = super::output::evidence_in(&out.canonicalize()?).collect();
        job.keep &= folder != crate::judge::VERSION_EVIDENCE;
        let steps: Vec<Step> = serde_json::from_value(job.steps.clone().into())?;
        let needs = [scenario.needs, &stories::needs_of(&steps)].concat();
        job.conditions.manifest =
            self.manifest().through(scenario.door(self.manifest()), &needs).into();
        let barred = missing_adapter(&job.conditions.manifest, &job.installed)
            .map(|missing| Skipped { reason: missing.to_string(), by_host: true });
        let unfit =
            scenario.obstacle(self.manifest()).map(|reason| Skipped { reason, by_host: false });
        let Some(skipped) = unfit.or(barred) else {
            let _admitted = admit();
            return self.cells.record(&job, &out.join(folder), &self.interrupt);
        };
        let mut store = Store::create(&out.join(folder), &job.conditions)?;
        store.record(&skipped)?;
        store.seal()
    }
}

fn as_values(steps: &[Step]) -> Vec<serde_json::Value> {
    steps.iter().map(|step| serde_json::to_value(step).expect("a step is plain data")).collect()
}
