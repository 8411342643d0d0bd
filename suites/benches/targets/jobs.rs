//! Every suite on the reference, with the default number of jobs and with one.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::measure::cost;
use crate::row::Row;

pub fn measure(scratch: &Path) -> Result<Vec<Row>> {
    let seconds = |flags: &[&str]| {
        let mut run = Command::new(crate::RUNCERT);
        run.args(["run", "--seed=1", "--isolation=namespaces", "--out"]).arg(scratch.join("out"));
        cost(run.args(flags)).map(|cost| cost.ms / 1e3)
    };
    let (own, baseline) = (seconds(&[])?, seconds(&["--jobs=1"])?);
    Ok(vec![Row { what: "All suites with default jobs", unit: "s", own, baseline, target: 0.55 }])
}
