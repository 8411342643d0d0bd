//! The libtest-mimic entry, behind both `runcert run` and `cargo test`.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, mpsc};
use std::{env, thread};

use clap::Parser;
use libtest_mimic::{Arguments, Failed, Trial};
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use runcert_harness::cell::{Binaries, Interrupt};
use runcert_harness::evidence::Evidence;
use runcert_harness::evidence::facts::Kept;
use runcert_harness::manifest::Manifest;
use runcert_harness::report::{Baseline, Report, ScenarioReport, terminal};
use runcert_scenarios::version;

use super::{Options, Output, Session};
use crate::Error;
use crate::catalog::{self, Entry};
use crate::judge::{Play, RunRecord, VERSION_EVIDENCE, judge_play, judge_run};

/// What one output folder is to hold.
struct Plan {
    entries: Vec<&'static Entry>,
    /// What all the shards together play.
    whole: Vec<&'static Entry>,
    baseline: Option<Baseline>,
}

/// `runcert run`: plays the selection, prints each scenario as it ends, and writes the reports.
pub fn run(options: &Options, binaries: &Binaries) -> Result<(Report, PathBuf), Error> {
    let interrupt = Interrupt::on_signals().map_err(Error::doing("catch signals"))?;
    let whole = options.whole_selection()?;
    // Only the whole selection must hold something: a matrix may have more shards than scenarios.
    let entries = options.own_shard();
    let plan = Plan { entries, whole, baseline: options.baseline.load()? };
    let session = Arc::new(Session::for_run(options, binaries, interrupt)?.with_jobs(options.jobs));
    refuse_if_wholly_unsupported(session.manifest(), &plan.whole)?;
    session.interrupt.defer();
    let out = options
        .out
        .as_deref()
        .map_or_else(|| Output::open_default(&session.label), Output::open)?;

    let report = play_all(&session, &out, &plan, options, |plays| {
        let trials = plays
            .into_iter()
            .map(|(name, play)| Trial::test(name, move || play(true).map_err(Failed::from)));
        // The trials report for themselves, in runcert's words.
        let logfile = Some("/dev/null".to_owned());
        let arguments =
            Arguments { test_threads: Some(session.slots.most()), logfile, ..Arguments::default() };
        let play = || drop(libtest_mimic::run(&arguments, trials.collect()));
        super::progress::showing(|elapsed| session.progress.line(elapsed), play);
    })?;
    options.baseline.write(&report)?;
    Ok((report, out.path().to_owned()))
}

fn refuse_if_wholly_unsupported(manifest: &Manifest, entries: &[&Entry]) -> Result<(), Error> {
    let reasons = entries
        .iter()
        .map(|entry| Some(format!("{}: {}", entry.name(), entry.scenario.obstacle(manifest)?)));
    let Some(reasons) = reasons.collect::<Option<Vec<_>>>() else { return Ok(()) };
    let supported = catalog::entries().filter(|entry| entry.scenario.obstacle(manifest).is_none());
    let choices: Vec<String> = supported.map(Entry::name).collect();
    let (reasons, choices) = (reasons.join("\n  "), choices.join("\n  "));
    Err(Error::Usage(format!(
        "the runner supports nothing in the selection:\n  {reasons}\nit supports:\n  {choices}"
    )))
}

/// Plays one scenario once; its argument says whether to print a line about it.
type PlayOnce = Box<dyn FnOnce(bool) -> Result<(), String> + Send>;

/// Leaves it to `schedule` when and on which thread each play is made.
fn play_all(
    session: &Arc<Session>,
    out: &Output,
    plan: &Plan,
    options: &Options,
    schedule: impl FnOnce(Vec<(String, PlayOnce)>),
) -> Result<Report, Error> {
    let attempts = |entry: &&'static Entry| {
        let entry = *entry;
        (1..=options.repeat.get())
            .map(move |attempt| (entry, Play { scenario: entry.name(), attempt }))
    };
    let mut planned: Vec<(&Entry, Play)> = plan.entries.iter().flat_map(attempts).collect();
    let mut plays: Vec<Play> = planned.iter().map(|(_, play)| play.clone()).collect();
    let save = |plays| {
        let mut elsewhere: BTreeSet<String> = plan.whole.iter().map(|one| one.name()).collect();
        plan.entries.iter().for_each(|entry| _ = elsewhere.remove(&entry.name()));
        let baseline = plan.baseline.clone();
        let record = RunRecord { elsewhere, baseline, ..session.record_of(plays) };
        record.write(out.path()).map(|()| record).map_err(Error::doing("write the run's record"))
    };
    let record = Arc::new(save(plays.clone())?);

    planned.shuffle(&mut StdRng::seed_from_u64(session.job().conditions.seed));
    planned.sort_by_key(|(entry, _)| entry.turn());
    session.progress.expect(planned.len());
    let (sender, outcomes) = mpsc::channel();
    let jobs = planned.into_iter().map(|(entry, play)| {
        let (session, out, sender) = (session.clone(), out.path().to_owned(), sender.clone());
        let (name, options, record) = (play.folder(), options.clone(), record.clone());
        let once: PlayOnce = Box::new(move |print| {
            let outcome = play_once(&session, &out, &record, entry, &play, &options, print);
            let told = outcome.as_ref().map(drop).map_err(Error::to_string);
            let named = outcome.map(|judged| Some((play.folder(), judged?)));
            sender.send(named).expect("the run outlasts its plays");
            told
        });
        (name, once)
    });
    let versioned = thread::scope(|scope| {
        let version =
            scope.spawn(|| session.play(&version::SCENARIO, out.path(), VERSION_EVIDENCE));
        schedule(jobs.collect());
        version.join().expect("asking for the version does not panic")
    });
    let judged = outcomes.try_iter().filter_map(Result::transpose);
    let judged = judged.collect::<Result<HashMap<_, _>, Error>>()?;
    versioned.map_err(Error::doing("save the evidence of the runner's version"))?;

    if session.interrupt.signal().is_some() {
        plays.retain(|play| out.path().join(play.folder()).exists());
        save(plays)?;
    }
    let report = judge_run(out.path(), judged)?;
    out.write_reports(&report)?;
    Ok(report)
}

/// Gives nothing once the run is interrupted.
fn play_once(
    session: &Session,
    out: &Path,
    record: &RunRecord,
    entry: &Entry,
    play: &Play,
    options: &Options,
    print: bool,
) -> Result<Option<ScenarioReport>, Error> {
    if session.interrupt.signal().is_some() {
        return Ok(None);
    }
    let folder = play.folder();
    let saving = Error::doing(format!("save the evidence in {}", out.join(&folder).display()));
    let scenario = entry.scenario;
    let played = match scenario.setup.swept {
        true => session.sweep(
            scenario,
            &session.first_try(scenario, options.sweep.sweep(), &folder),
            out,
        ),
        false => session.play(scenario, out, &folder),
    };
    played.map_err(saving)?;
    session.progress.count();
    let interrupted = session.interrupt.signal().map(|signal| signal as i32);
    let run = RunRecord { interrupted, ..record.clone() };
    let judged = judge_play(out, &run, play)?;
    if print {
        let mut marked = judged.clone();
        run.baseline.inspect(|baseline| baseline.mark(&mut marked));
        // A closed stdout is no reason to lose the run.
        let _ = terminal::progress(&mut anstream::stdout().lock(), &marked);
    }
    if session.job().keep
        && let Ok(kept) = Evidence::open(&out.join(&folder))?.one::<Kept>()
    {
        eprintln!("kept the cell of {} in {}", play.scenario, kept.folder.display());
    }
    Ok(Some(judged))
}

/// The `main` of the test target. nextest gives each trial a process of its own, so each is a
/// whole small run with its own output folder, under `RUNCERT_OUT` or else `default_out`.
pub fn as_tests(binaries: &Binaries, default_out: &Path) -> ExitCode {
    let arguments = Arguments::from_args();
    let options = Options::parse_from(["runcert"]);
    match test_trials(&options, binaries, default_out) {
        Ok(trials) => {
            let asked = env::var("RUST_TEST_THREADS").ok().and_then(|threads| threads.parse().ok());
            let test_threads = arguments.test_threads.or(asked).or(Some(options.fixed_jobs()));
            libtest_mimic::run(&Arguments { test_threads, ..arguments }, trials).exit_code()
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(error.exit_code())
        }
    }
}

fn test_trials(
    options: &Options,
    binaries: &Binaries,
    default_out: &Path,
) -> Result<Vec<Trial>, Error> {
    let manifest = &super::session::load(
        &super::session::source_of(&options.runner.runner)?.0,
        &options.runner,
    )?;
    let baseline = options.baseline.load()?;
    let is_supported = |entry: &&Entry| entry.scenario.obstacle(manifest).is_none();
    let mut whole = options.whole_selection()?;
    // An ignored trial leaves no folder, and so cannot be missed.
    whole.retain(is_supported);
    let trial = |entry: &'static Entry| {
        let out =
            options.out.as_deref().unwrap_or(default_out).join(entry.name().replace("::", "--"));
        let (options, binaries) = (options.clone(), binaries.clone());
        // nextest would show a skip at run time as a pass.
        let unsupported = !is_supported(&entry);
        let plan = Plan { entries: vec![entry], whole: whole.clone(), baseline: baseline.clone() };
        Trial::ignorable_test(entry.name(), move || test(&plan, &options, &binaries, &out))
            .with_ignored_flag(unsupported)
    };
    Ok(options.own_shard().into_iter().map(trial).collect())
}

fn test(
    plan: &Plan,
    options: &Options,
    binaries: &Binaries,
    out: &Path,
) -> Result<libtest_mimic::Completion, Failed> {
    let session = Arc::new(
        Session::for_run(options, binaries, Interrupt::default())?.with_jobs(options.jobs),
    );
    let in_turn =
        |plays: Vec<(String, PlayOnce)>| plays.into_iter().for_each(|(_, play)| drop(play(false)));
    let report = play_all(&session, &Output::open(out)?, plan, options, in_turn)?;
    if let Some(reason) = report.scenarios.iter().find_map(|scenario| scenario.skipped.as_ref()) {
        return Ok(libtest_mimic::Completion::ignored_with(reason));
    }
    if report.exit_code() == 0 {
        return Ok(libtest_mimic::Completion::Completed);
    }
    let mut text = anstream::StripStream::new(Vec::new());
    terminal::problems(&mut text, &report, out)?;
    Err(String::from_utf8_lossy(&text.into_inner()).into())
}
