//! `doctor`: checks the host, then plays the checkup and the trials, and says which part of the manifest does not
//! fit the runner. It gives no verdict.

mod calls;
mod contact;
mod doors;
mod finish;
mod host;
mod ledger_names;
mod observed;
mod offer;
mod proposals;
mod remark;
mod tools;
mod trials;

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;
use std::thread;

use runcert_harness::cell::{Binaries, Interrupt};
use runcert_harness::manifest::Manifest;
use runcert_harness::report::{Redactor, printable};
use runcert_harness::stage::Scenario;
use runcert_harness::verdict::Profile;
use runcert_scenarios::{checkup, version};

use super::print;
use crate::judge::EVIDENCE;
use crate::requirements::prelude::*;
use crate::run::{RunnerOptions, Session};
use crate::{Error, catalog};
use remark::{Found, Remark};
use trials::TRIALS;

pub(super) const EXIT_CODES: &str = "\
Exit codes:
  0      the manifest fits the runner
  1      a step does not fit; the output says what to change
  2      the manifest does not load, or its program is missing
  3      runcert or the host failed
  128+N  interrupted by signal N";

/// Of the flags that `doctor` shares with `run`, those for a live model are of no use to it.
pub(super) fn hide_if_live(flag: clap::Arg) -> clap::Arg {
    let is_live = flag.get_long().is_some_and(|name| name.starts_with("model") || name == "task");
    flag.hide(is_live)
}

pub(super) fn doctor(options: &RunnerOptions, binaries: &Binaries) -> Result<ExitCode, Error> {
    if options.live.model_url.is_some() {
        return Err(Error::Usage("doctor uses the scripted model; leave out --model-url".into()));
    }
    let interrupt = Interrupt::on_signals().map_err(Error::doing("catch signals"))?;
    // The built-in runner is always there, so the host is checked whatever the manifest says.
    let built_in = RunnerOptions { runner: "reference".into(), bin: None, ..options.clone() };
    let host = host::check(&Session::prepare(&built_in, binaries, interrupt.clone())?);
    print(|out| {
        writeln!(out, "Host")?;
        host.iter().try_for_each(|remark| remark.write(out, printable))?;
        writeln!(out, "\nManifest {}", printable(&options.runner))
    })?;

    let session = Session::prepare(options, binaries, interrupt)?.with_jobs(None);
    print(|out| loads(session.manifest()).write(out, printable))?;
    let folder = tempfile::tempdir_in(&session.job().temp_base)
        .map_err(Error::doing("make a folder for the evidence"))?;
    let manifest = session.manifest();
    // A tool that has only verbs takes no task.
    let has_only_verbs = manifest.commands.run.is_none()
        && [Capability::Worktrees, Capability::Resources, Capability::Retained]
            .iter()
            .any(|it| manifest.can(*it));
    let rounds: [(&Scenario, Examine); 2] =
        [(&version::SCENARIO, contact::version), (&checkup::SCENARIO, examine)];
    let mut fits = true;
    for (scenario, examine) in rounds.into_iter().take(if has_only_verbs { 1 } else { 2 }) {
        play(&session, &[scenario], folder.path())?;
        if let Some(signal) = session.interrupt.signal() {
            return Ok(ExitCode::from(128 + signal as u8));
        }
        fits &= tell(&[open(scenario, folder.path())?], |plays| examine(&plays[0]))?;
    }
    let trials = TRIALS.iter().filter(|_| fits).map(|trial| (trial, trial.scenarios_for(manifest)));
    let trials = Vec::from_iter(trials.filter(|(_, scenarios)| !scenarios.is_empty()));
    let mut scenarios = Vec::from_iter(trials.iter().flat_map(|(_, own)| own).copied());
    scenarios.sort_by_key(|scenario| scenario.full_name());
    scenarios.dedup_by_key(|scenario| scenario.full_name());
    play(&session, &scenarios, folder.path())?;
    if let Some(signal) = session.interrupt.signal() {
        return Ok(ExitCode::from(128 + signal as u8));
    }
    for (trial, scenarios) in trials {
        let plays = scenarios.into_iter().map(|scenario| open(scenario, folder.path()));
        let plays = plays.collect::<Result<Vec<_>, _>>()?;
        fits &= tell(&plays, |plays| Ok(vec![trial.remark_on(plays)?]))?;
    }
    let flags = printable(&options.flags(None));
    print(|out| match fits {
        true => writeln!(out, "\nThe manifest fits the runner. Next: runcert run {flags}"),
        false => writeln!(out, "\nChange what is marked, then: runcert doctor {flags}"),
    })?;
    Ok(ExitCode::from(u8::from(!fits)))
}

fn place_of(scenario: &Scenario) -> String {
    format!("{EVIDENCE}/{}/{}", scenario.suite, scenario.name)
}

fn play(session: &Session, scenarios: &[&Scenario], out: &Path) -> Result<(), Error> {
    let played = thread::scope(|scope| {
        let play = |one| scope.spawn(move || session.play(one, out, &place_of(one)));
        let plays = Vec::from_iter(scenarios.iter().copied().map(play));
        plays.into_iter().try_for_each(|play| play.join().expect("a play does not panic"))
    });
    played.map_err(Error::doing("save the evidence"))
}

fn open(scenario: &Scenario, out: &Path) -> Result<Evidence, Error> {
    Ok(Evidence::open(&out.join(place_of(scenario)))?)
}

/// Prints what `examine` makes of the plays, and says whether none of it is a problem.
fn tell(
    plays: &[Evidence],
    examine: impl Fn(&[Evidence]) -> Result<Vec<Remark>, Unjudged>,
) -> Result<bool, Error> {
    let redactor = Redactor::for_scenarios(plays);
    let remarks = plays.iter().try_for_each(own_failure).and_then(|()| examine(plays));
    let remarks = remarks.map_err(|why| Error::Host(redactor.public(why.reason())))?;
    print(|out| {
        remarks.iter().try_for_each(|one| one.write(out, |text| redactor.public(text)))?;
        let mut kept = plays.iter().flat_map(|seen| seen.first::<Kept>().into_iter().flatten());
        kept.try_for_each(|kept| writeln!(out, "kept the cell in {}", kept.folder.display()))
    })?;
    Ok(!remarks.iter().any(Remark::is_problem))
}

type Examine = fn(&Evidence) -> Result<Vec<Remark>, Unjudged>;

/// Each step rests on those before it, so the first problem is the last remark.
fn examine(seen: &Evidence) -> Result<Vec<Remark>, Unjudged> {
    let before: [fn(&Evidence) -> Found; 3] =
        [contact::launches, contact::reaches_the_model, tools::offers_the_tools];
    let tools = ToolKind::OF_PROCESSES
        .into_iter()
        .filter(|kind| seen.manifest().tools.get(*kind).is_some());
    let steps = (before.into_iter().map(|step| step(seen)))
        .chain(tools.map(|kind| calls::is_understood(seen, kind)))
        .chain(
            [calls::finishes, calls::resumes, proposals::further_tables]
                .into_iter()
                .map(|step| step(seen)),
        );
    let mut remarks = Vec::new();
    for remark in steps {
        remarks.push(remark?);
        if remarks.last().is_some_and(Remark::is_problem) {
            break;
        }
    }
    Ok(remarks)
}

fn loads(manifest: &Manifest) -> Remark {
    let declared: Vec<String> = manifest.capabilities().iter().map(ToString::to_string).collect();
    let playable = catalog::entries().filter(|entry| entry.scenario.obstacle(manifest).is_none());
    let (playable, all) = (playable.count(), catalog::entries().count());
    let uncertifiable = manifest.lacks(Profile::Core.mandatory());
    Remark::new("loads")
        .saw("declares", declared.join(", "))
        .saw("supports", format!("{playable} of {all} scenarios"))
        .saw_any("no `core`", uncertifiable)
}

/// What is runcert's or the host's fault is not laid at the manifest's door.
fn own_failure(seen: &Evidence) -> Held {
    let trouble = seen.first::<Trouble>()?.map(|trouble| trouble.fact.message);
    let trouble = seen.first::<Spoiled>()?.map(|spoiled| spoiled.fact.reason).or(trouble);
    let is_checkup = seen.conditions().scenario == checkup::SCENARIO.full_name();
    let barred = seen.first::<Skipped>()?.filter(|_| is_checkup).map(|skipped| skipped.fact.reason);
    let halt = seen.matching(|halt: &Halt| halt.cause == Cause::Harness)?.pop();
    let failure = trouble.or(barred).or(halt.map(|halt| halt.fact.message));
    failure.map_or(Ok(()), |message| Err(Unjudged::because(message)))
}
