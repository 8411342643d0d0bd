//! `check`: saved evidence, judged again.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use runcert_harness::report::terminal;

use crate::Error;
use crate::run::{BaselineOptions, judge_again};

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
    let mut report = judge_again(dir)?;
    if let Some(baseline) = &baseline {
        report.hold_to(baseline);
        crate::catalog::conclude(&mut report);
    }
    files.write(&report)?;
    super::print(|out| {
        report.scenarios.iter().try_for_each(|scenario| terminal::progress(out, scenario))
    })?;
    super::conclude(&report, dir)
}
