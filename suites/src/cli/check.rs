//! `check`: saved evidence, judged again.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use runcert_harness::report::{Report, terminal};

use crate::Error;
use crate::run::{BaselineOptions, judge_again, saved_report};

#[derive(Args)]
#[command(
    after_help = "The baseline that the run was given applies, unless --baseline names another."
)]
pub(super) struct Options {
    /// The output folder of a run
    dir: PathBuf,
    #[command(flatten)]
    baseline: BaselineOptions,
}

pub(super) fn check(Options { dir, baseline: files }: &Options) -> Result<ExitCode, Error> {
    let baseline = files.load()?;
    let saved = saved_report(dir)?;
    let mut report = judge_again(dir, &saved)?;
    if let Some(baseline) = &baseline {
        report.hold_to(baseline);
    }
    files.write(&report)?;
    super::print(|out| {
        report.scenarios.iter().try_for_each(|scenario| terminal::progress(out, scenario))
    })?;
    let code = super::conclude(&report, dir)?;
    if claims(&saved) != claims(&report) {
        eprintln!(
            "warning: report.json does not say what the evidence does; it was edited, or written by another runcert. The verdicts above are those of the evidence."
        );
    }
    Ok(code)
}

fn claims(report: &Report) -> impl PartialEq {
    let verdicts = report.results().map(|(_, result)| (&result.requirement, result.verdict));
    (&report.runner, report.isolation, &report.certified, verdicts.collect::<Vec<_>>())
}
