//! `cargo xtask history`: bugs that users reported, each on a release that has it and one that has
//! the fix.

mod corpus;
mod page;

use std::fs;
use std::path::Path;
use std::process::{ExitCode, Stdio};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use serde_json::Value;

use self::corpus::{Bug, Corpus};
use crate::e2e::runcert_run;
use crate::runners;
use crate::workspace::{build_runcert_with, root};

const SEED: &str = "1";

#[derive(Args)]
pub struct Options {
    /// Only the bugs whose report or runner contains one of these
    filters: Vec<String>,
}

pub fn run(options: &Options) -> Result<ExitCode> {
    check(&build_runcert_with(&["--release"])?, &options.filters).map(|()| ExitCode::SUCCESS)
}

/// Writes the page too, once every bug is as the corpus has it.
pub fn check(runcert: &Path, filters: &[String]) -> Result<()> {
    let corpus = Corpus::read()?;
    let is_chosen = |bug: &&Bug| {
        filters.is_empty()
            || filters.iter().any(|it| bug.report.contains(it) || bug.runner.contains(it))
    };
    let chosen = Vec::from_iter(corpus.bugs.iter().filter(is_chosen));
    ensure!(!chosen.is_empty(), "no bug's report or runner contains {}", filters.join(" or "));
    let mut wrong = 0;
    for bug in chosen {
        match replay(runcert, bug) {
            Ok(()) => println!("    ok {}", bug.report),
            Err(error) => {
                println!("FAILED {}: {error:#}", bug.report);
                wrong += 1;
            }
        }
    }
    ensure!(wrong == 0, "{wrong} of the bugs are not as {} has them", corpus::FILE);
    if filters.is_empty() {
        fs::write(root().join(page::FILE), page::render(&corpus))?;
    }
    Ok(())
}

fn replay(runcert: &Path, bug: &Bug) -> Result<()> {
    let on_broken = if bug.missed.is_some() { "pass" } else { "fail" };
    for (version, due) in [(&bug.broken, on_broken), (&bug.fixed, "pass")] {
        let release = format!("{}@{version}", bug.runner);
        let out =
            root().join("target/history").join(&release).join(bug.scenario.replace("::", "."));
        let report = play(runcert, bug, version, &out)?;
        let verdict = verdict_in(&report, &bug.scenario, &bug.requirement);
        if verdict != Some(due) {
            let (verdict, page) = (verdict.unwrap_or("absent"), out.join("report.html"));
            bail!(
                "on {release}, {} is {verdict}, not {due}; see {}",
                bug.requirement,
                page.display()
            );
        }
    }
    Ok(())
}

fn play(runcert: &Path, bug: &Bug, version: &str, out: &Path) -> Result<Value> {
    let release = format!("{}@{version}", bug.runner);
    runners::install(runcert, std::slice::from_ref(&release))?;
    // An earlier report must not pass for this run's.
    if out.exists() {
        fs::remove_dir_all(out)?;
    }
    let mut run = runcert_run(runcert);
    run.args([&bug.scenario, "--seed", SEED, "--isolation", "namespaces", "--out"]).arg(out);
    run.args(["--repeat", &bug.plays.to_string()]);
    match &bug.manifest {
        None => run.args(["--runner", &release]),
        Some(name) => {
            let is_pinned = runners::any_pin(&bug.runner)?.version == version;
            let copies = root().join("target/runners").join(if is_pinned { "" } else { &release });
            run.env("RUNCERT_RUNNERS", copies).arg("--runner").arg(corpus::manifest(name))
        }
    };
    let status = run.stdout(Stdio::null()).status().context("cannot run runcert")?;
    let report = fs::read(out.join("report.json"));
    Ok(serde_json::from_slice(&report.with_context(|| format!("{status} on {release}"))?)?)
}

fn verdict_in<'a>(report: &'a Value, scenario: &str, requirement: &str) -> Option<&'a str> {
    let played = report["scenarios"].as_array()?.iter().find(|it| it["name"] == scenario)?;
    let results = played["results"].as_array()?;
    results.iter().find(|result| result["requirement"] == requirement)?["verdict"].as_str()
}
