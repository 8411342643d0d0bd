//! `runcert explore`: makes up stories, plays them, and shrinks the first that shows each finding.

mod generate;
mod judge;
mod options;
mod plays;
mod pursuit;
mod search;
mod shelf;
mod shrink;

use std::path::PathBuf;
use std::thread;

use runcert_harness::cell::{Binaries, Interrupt};
use runcert_harness::manifest::Capability;
use runcert_harness::report::Report;
use runcert_scenarios::version;

pub(crate) use self::generate::Generator;
pub use self::judge::Explored;
pub use self::options::{Options, reword};
use self::plays::Plays;
use self::search::Search;
use crate::Error;
use crate::judge::{RunRecord, VERSION_EVIDENCE, judge_run};
use crate::run::{Output, Session, invoked_as};

pub fn explore(options: &Options, binaries: &Binaries) -> Result<(Report, PathBuf), Error> {
    let interrupt = Interrupt::on_signals().map_err(Error::doing("catch signals"))?;
    options.refuse_what_only_a_run_takes()?;
    let (run, baseline) = (&options.run, options.run.baseline.load()?);
    let session = Session::prepare(&run.runner, binaries, interrupt)?.with_jobs(run.jobs);
    let (manifest, seed) = (session.manifest(), session.job().conditions.seed);
    let kinds = options.kinds(manifest)?;
    session.interrupt.defer();
    let by_default = || Output::open_default(&format!("{}-explore", session.label));
    let out = run.out.as_deref().map_or_else(by_default, Output::open)?;
    shelf::make_way(out.path()).map_err(Error::doing("make the folder for stories"))?;
    let record = |explored| {
        let record =
            RunRecord { baseline: baseline.clone(), explored, ..session.record_of(Vec::new()) };
        record.write(out.path()).map(|()| record).map_err(Error::doing("write the run's record"))
    };

    let plays = Plays::new(&session, out.path(), record(None)?);
    let names = kinds.iter().map(|kind| kind.name.clone()).collect();
    let stories = Generator::new(kinds, manifest.can(Capability::StateLogs), seed);
    let search = Search::new(&plays, options, baseline.as_ref());
    let versioned = thread::scope(|scope| {
        let version =
            scope.spawn(|| session.play(&version::SCENARIO, out.path(), VERSION_EVIDENCE));
        search.go_through(stories);
        version.join().expect("asking for the version does not panic")
    });
    let (stories, saved) = search.outcome();
    let judged =
        plays.finish(&Vec::from_iter(saved.iter().flat_map(|story| story.replays.clone())))?;
    versioned.map_err(Error::doing("save the evidence of the runner's version"))?;

    let (own, runners) =
        (options.flags(stories.last().copied().unwrap_or(1)), run.runner.flags(Some(seed)));
    let tool = if invoked_as().starts_with("cargo xtask") { "cargo xtask" } else { "runcert" };
    let command = format!("{tool} explore {own} {runners}");
    record(Some(Explored { kinds: names, stories, command, saved }))?;
    let report = judge_run(out.path(), judged)?;
    out.write_reports(&report)?;
    run.baseline.write(&report)?;
    Ok((report, out.path().to_owned()))
}
