//! `report`: runs side by side.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use runcert_harness::evidence::EvidenceError;
use runcert_harness::report::{FORMAT, Report, comparison};

use crate::Error;
use crate::run::REPORT;

#[derive(Args)]
pub(super) struct Options {
    /// The output folders of the runs
    #[arg(required = true, value_name = "DIR")]
    dirs: Vec<PathBuf>,
}

pub(super) fn report(options: &Options) -> Result<ExitCode, Error> {
    let reports = options.dirs.iter().map(|dir| read(dir)).collect::<Result<Vec<_>, _>>()?;
    super::print(|out| out.write_all(comparison(&reports).as_bytes()))
}

fn read(dir: &Path) -> Result<Report, EvidenceError> {
    let path = dir.join(REPORT);
    let bytes = fs::read(&path)
        .map_err(|source| EvidenceError::Unreadable { path: path.clone(), source })?;
    let problem = match serde_json::from_slice::<Report>(&bytes) {
        Ok(report) if report.format <= FORMAT => return Ok(report),
        Ok(report) => format!("its format is {}; install a newer runcert", report.format),
        Err(error) => error.to_string(),
    };
    Err(EvidenceError::Malformed { path, problem })
}
