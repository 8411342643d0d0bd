//! `cargo xtask steady`: runs the reference again and again, and names each verdict that changes.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::Path;
use std::process::{ExitCode, Stdio};
use std::{fs, hint, thread};

use anyhow::{Context, Result};
use clap::Args;
use serde::Deserialize;

use crate::e2e::runcert_run;
use crate::workspace::{build_runcert_with, root};

#[derive(Args)]
pub struct Options {
    /// How many runs to make, each with a fresh seed
    #[arg(long, value_name = "N", default_value = "10")]
    runs: u32,
    /// Keep every core busy meanwhile
    #[arg(long)]
    loaded: bool,
    /// Passed on to `runcert run`, such as --suite
    #[arg(last = true)]
    run_flags: Vec<OsString>,
}

#[derive(Deserialize)]
struct Report {
    scenarios: Vec<Scenario>,
}

#[derive(Deserialize)]
struct Scenario {
    name: String,
    results: Vec<Judged>,
}

#[derive(Deserialize)]
struct Judged {
    requirement: String,
    verdict: String,
}

/// By scenario and requirement.
type Verdicts = BTreeMap<String, String>;

pub fn run(options: &Options) -> Result<ExitCode> {
    let runcert = build_runcert_with(&["--release"])?;
    if options.loaded {
        for _ in 0..thread::available_parallelism()?.get() {
            thread::spawn(|| {
                loop {
                    hint::spin_loop();
                }
            });
        }
    }
    let (mut first, mut odd_runs) = (None, 0);
    for number in 1..=options.runs {
        let out = root().join(format!("target/steady/{}-{number}", std::process::id()));
        let mut run = runcert_run(&runcert);
        let status =
            run.args(&options.run_flags).arg("--out").arg(&out).stdout(Stdio::null()).status()?;
        let verdicts = verdicts(&out).with_context(|| format!("run {number} left no report"))?;
        let changes = changes(first.get_or_insert_with(|| verdicts.clone()), &verdicts);
        if status.success() && changes.is_empty() {
            fs::remove_dir_all(&out)?;
            continue;
        }
        odd_runs += 1;
        println!("run {number} ended with {status}; its evidence is in {}", out.display());
        changes.iter().for_each(|change| println!("  {change}"));
    }
    let results = first.map_or(0, |first| first.len());
    println!("{odd_runs} of {} runs failed or differed; each has {results} results", options.runs);
    Ok(ExitCode::from(u8::from(odd_runs > 0)))
}

fn verdicts(out: &Path) -> Result<Verdicts> {
    let report: Report = serde_json::from_slice(&fs::read(out.join("report.json"))?)?;
    let results = report.scenarios.into_iter().flat_map(|Scenario { name, results }| {
        results.into_iter().map(move |one| (format!("{name} {}", one.requirement), one.verdict))
    });
    Ok(results.collect())
}

fn changes(first: &Verdicts, later: &Verdicts) -> Vec<String> {
    let names: BTreeSet<&String> = first.keys().chain(later.keys()).collect();
    let change = |name| {
        let [was, is] = [first, later].map(|run| run.get(name).map_or("missing", String::as_str));
        (was != is).then(|| format!("{name}: {was} in the first run, and now {is}"))
    };
    names.into_iter().filter_map(change).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verdict_that_differs_or_is_missing_is_a_change() {
        let run = |pairs: &[(&str, &str)]| -> Verdicts {
            pairs.iter().map(|&(name, verdict)| (name.into(), verdict.into())).collect()
        };
        let first = run(&[("a", "pass"), ("b", "pass"), ("c", "pass")]);
        assert_eq!(
            changes(&first, &run(&[("a", "pass"), ("b", "unsupported")])),
            [
                "b: pass in the first run, and now unsupported",
                "c: pass in the first run, and now missing"
            ]
        );
    }
}
