//! `report`: shards merged, and runners side by side.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use runcert_harness::report::{Report, comparison, printable, terminal};
use walkdir::WalkDir;

use crate::run::{Output, REPORT, has_evidence, judge_again, saved_report};
use crate::{Error, catalog};

/// Deep enough for a folder of CI artifacts that each hold nextest's folders.
const SEARCH_DEPTH: usize = 3;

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
}

pub(super) fn report(options: &Options) -> Result<ExitCode, Error> {
    let folders = output_folders(options)?;
    let mut runs: Vec<Report> = Vec::new();
    for folder in &folders {
        let shard = read(folder)?;
        if (options.out.is_some() || options.gate)
            && let Some(what) = runs.first().and_then(|first| first.differs_from(&shard))
        {
            let (first, other) = (folders[0].display(), folder.display());
            let problem = format!("cannot merge {first} and {other}: the {what} is not the same");
            return Err(Error::Usage(problem));
        }
        match runs.iter_mut().find(|run| run.differs_from(&shard).is_none()) {
            Some(run) => run.absorb_shard(shard),
            None => runs.push(shard),
        }
    }
    let members = catalog::members();
    for run in &mut runs {
        run.scenarios.sort_by_key(|one| members.iter().position(|known| known.name == one.name));
        run.runcert_version = env!("CARGO_PKG_VERSION").to_owned();
        run.certify(&members);
    }

    if let Some(out) = &options.out {
        runs[0].seal();
        Output::for_merged(out)?.write_reports(&runs[0])?;
    }
    super::print(|out| match runs.as_slice() {
        [run] if !options.table => terminal::summary(out, run, Path::new("")),
        _ => out.write_all(comparison(&runs).as_bytes()),
    })?;
    Ok(ExitCode::from(if options.gate { runs[0].exit_code_as_whole() } else { 0 }))
}

/// Each violation's place gains its shard's folder, where the evidence stays.
fn read(folder: &Path) -> Result<Report, Error> {
    let mut report = if has_evidence(folder) { judge_again(folder) } else { saved_report(folder) }?;
    // An earlier release's sentences cannot be checked, so today's take their place.
    let requirements = catalog::requirements();
    for result in report.scenarios.iter_mut().flat_map(|scenario| &mut scenario.results) {
        if let Some(known) = requirements.iter().find(|known| known.id == result.requirement) {
            result.sentence = known.sentence.to_owned();
        }
    }
    report.unmark_if_unjudged();
    let results = report.scenarios.iter_mut().flat_map(|scenario| &mut scenario.results);
    for violation in results.flat_map(|result| &mut result.violations) {
        violation.evidence = printable(&folder.join(&violation.evidence).to_string_lossy());
    }
    Ok(report)
}

/// Each folder once, and never the one that an earlier merge wrote.
fn output_folders(options: &Options) -> Result<Vec<PathBuf>, Error> {
    let merged = options.out.as_ref().and_then(|out| out.canonicalize().ok());
    let (mut folders, mut seen) = (Vec::new(), BTreeSet::new());
    for dir in &options.dirs {
        let unreadable =
            |problem| Error::Usage(format!("cannot read {}: {problem}", dir.display()));
        if merged.is_some() && merged == dir.canonicalize().ok() {
            return Err(Error::Usage(format!(
                "{} is both read and named by --out; give --out a folder of its own",
                dir.display()
            )));
        }
        let mut walk = WalkDir::new(dir).max_depth(SEARCH_DEPTH).sort_by_file_name().into_iter();
        let mut found = false;
        while let Some(entry) = walk.next() {
            let entry = entry.map_err(|error| unreadable(error.to_string()))?;
            let folder = entry.path();
            // A shard that was killed has evidence and no report, and is not passed over.
            if !folder.join(REPORT).exists() && crate::run::unfinished(folder).is_none() {
                continue;
            }
            if entry.file_type().is_dir() || entry.depth() == 0 {
                walk.skip_current_dir();
            }
            let real = folder.canonicalize().map_err(|error| unreadable(error.to_string()))?;
            if merged.as_ref() != Some(&real) {
                found = true;
                folders.extend(seen.insert(real).then(|| folder.to_owned()));
            }
        }
        if !found {
            return Err(unreadable(format!("it holds no {REPORT} of a run")));
        }
    }
    Ok(folders)
}
