//! `report`: shards merged, and runners side by side.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use runcert_harness::report::{comparison, comparison_html, terminal};

use super::runs::{merged, output_folders};
use crate::Error;
use crate::catalog::GUIDE;
use crate::run::Output;

#[derive(Args)]
pub(super) struct Options {
    /// Output folders, or folders that hold them; their evidence is judged again where it is present
    #[arg(required = true, value_name = "DIR")]
    dirs: Vec<PathBuf>,
    /// Write the merged reports to this folder; all must be shards of one runner
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Exit as one whole run would, and with 3 if a shard is missing; all must be shards of one runner
    #[arg(long)]
    gate: bool,
    /// Print the Markdown table for a single runner too
    #[arg(long)]
    table: bool,
    /// Write the runners against their causes to this file, as one page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

pub(super) fn report(options: &Options) -> Result<ExitCode, Error> {
    let folders = output_folders(&options.dirs, options.out.as_deref())?;
    let mut runs = merged(&folders, options.out.is_some() || options.gate)?;
    if let Some(out) = &options.out {
        runs[0].seal();
        Output::for_merged(out)?.write_reports(&runs[0])?;
    }
    if let Some(file) = &options.html {
        let page = comparison_html(&runs, &GUIDE).map_err(io::Error::other);
        let written = page.and_then(|page| std::fs::write(file, page));
        written.map_err(Error::doing(format!("write {}", file.display())))?;
    }
    super::print(|out| match runs.as_slice() {
        [run] if !options.table => terminal::summary(out, run, Path::new("")),
        _ => out.write_all(comparison(&runs, &GUIDE).as_bytes()),
    })?;
    Ok(ExitCode::from(if options.gate { runs[0].exit_code_as_whole() } else { 0 }))
}
