//! `doctor`: checks the host, then plays the checkup and says which part of the manifest does not
//! fit the runner. It gives no verdict.

mod calls;
mod contact;
mod finding;
mod finish;
mod host;
mod observed;
mod offer;
mod tools;

use std::io::Write;
use std::process::ExitCode;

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
use finding::{Finding, Found};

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
        host.iter().try_for_each(|finding| finding.write(out, printable))?;
        writeln!(out, "\nManifest {}", printable(&options.runner))
    })?;

    let session = Session::prepare(options, binaries, interrupt)?;
    print(|out| loads(session.manifest()).write(out, printable))?;
    let folder = tempfile::tempdir_in(&session.job().temp_base)
        .map_err(Error::doing("make a folder for the evidence"))?;
    let mut fits = true;
    let rounds: [(&Scenario, Examine); 2] =
        [(&version::SCENARIO, contact::version), (&checkup::SCENARIO, examine)];
    for (scenario, examine) in rounds {
        let place = format!("{EVIDENCE}/{}", scenario.name);
        session.play(scenario, folder.path(), &place).map_err(Error::doing("save the evidence"))?;
        if let Some(signal) = session.interrupt.signal() {
            return Ok(ExitCode::from(128 + signal as u8));
        }
        let seen = Evidence::open(&folder.path().join(place))?;
        let redactor = Redactor::for_scenario(&seen);
        let findings = own_failure(&seen).and_then(|()| examine(&seen));
        let findings = findings.map_err(|why| Error::Host(redactor.public(why.reason())))?;
        fits &= !findings.iter().any(Finding::is_problem);
        print(|out| {
            findings.iter().try_for_each(|one| one.write(out, |text| redactor.public(text)))?;
            let mut kept = seen.first::<Kept>().into_iter().flatten();
            kept.try_for_each(|kept| writeln!(out, "kept the cell in {}", kept.folder.display()))
        })?;
    }
    let flags = printable(&options.flags(None));
    print(|out| match fits {
        true => writeln!(out, "\nThe manifest fits the runner. Next: runcert run {flags}"),
        false => writeln!(out, "\nChange what is marked, then: runcert doctor {flags}"),
    })?;
    Ok(ExitCode::from(u8::from(!fits)))
}

type Examine = fn(&Evidence) -> Result<Vec<Finding>, Unjudged>;

/// Each step rests on those before it, so the first problem is the last finding.
fn examine(seen: &Evidence) -> Result<Vec<Finding>, Unjudged> {
    let before: [fn(&Evidence) -> Found; 3] =
        [contact::launches, contact::reaches_the_model, tools::offers_the_tools];
    let tools = ToolKind::ALL.into_iter().filter(|kind| seen.manifest().tools.get(*kind).is_some());
    let steps = (before.into_iter().map(|step| step(seen)))
        .chain(tools.map(|kind| calls::is_understood(seen, kind)))
        .chain([calls::finishes, calls::resumes].into_iter().map(|step| step(seen)));
    let mut findings = Vec::new();
    for finding in steps {
        findings.push(finding?);
        if findings.last().is_some_and(Finding::is_problem) {
            break;
        }
    }
    Ok(findings)
}

fn loads(manifest: &Manifest) -> Finding {
    let declared: Vec<String> = manifest.capabilities().iter().map(ToString::to_string).collect();
    let playable =
        catalog::entries().filter(|entry| manifest.lacks(entry.scenario.needs).is_none());
    let (playable, all) = (playable.count(), catalog::entries().count());
    let uncertifiable = manifest.lacks(Profile::Core.mandatory());
    Finding::new("loads")
        .saw("declares", declared.join(", "))
        .saw("supports", format!("{playable} of {all} scenarios"))
        .saw_any("no `core`", uncertifiable)
}

/// What is runcert's or the host's fault is not laid at the manifest's door.
fn own_failure(seen: &Evidence) -> Held {
    let trouble = seen.first::<Trouble>()?.map(|trouble| trouble.fact.message);
    let trouble = seen.first::<Spoiled>()?.map(|spoiled| spoiled.fact.reason).or(trouble);
    let barred = seen.first::<Skipped>()?.map(|skipped| skipped.fact.reason);
    let halt = seen.matching(|halt: &Halt| halt.cause == Cause::Harness)?.pop();
    let failure = trouble.or(barred).or(halt.map(|halt| halt.fact.message));
    failure.map_or(Ok(()), |message| Err(Unjudged::because(message)))
}
