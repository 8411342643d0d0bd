//! Saved runs, found below folders, with the shards of each merged.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use runcert_harness::report::{Report, printable};
use walkdir::WalkDir;

use crate::run::{REPORT, has_evidence, judge_again, saved_report};
use crate::{Error, catalog};

/// Deep enough for a folder of CI artifacts that each hold nextest's folders.
const SEARCH_DEPTH: usize = 3;

/// With `is_one`, folders that are not shards of one run are refused.
pub(super) fn merged(folders: &[PathBuf], is_one: bool) -> Result<Vec<Report>, Error> {
    let mut runs: Vec<Report> = Vec::new();
    for folder in folders {
        let shard = read(folder)?;
        if is_one && let Some(what) = runs.first().and_then(|first| first.differs_from(&shard)) {
            let (first, other) = (folders[0].display(), folder.display());
            let problem = format!("cannot merge {first} and {other}: the {what} is not the same");
            return Err(Error::Usage(problem));
        }
        match runs.iter_mut().find(|run| run.differs_from(&shard).is_none()) {
            Some(run) => run.absorb_shard(shard),
            None => runs.push(shard),
        }
    }
    let names = Vec::from_iter(catalog::members().into_iter().map(|member| member.name));
    for run in &mut runs {
        run.scenarios.sort_by_key(|one| names.iter().position(|name| *name == one.name));
        run.runcert_version = env!("CARGO_PKG_VERSION").to_owned();
        catalog::conclude(run);
    }
    Ok(runs)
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
pub(super) fn output_folders(dirs: &[PathBuf], out: Option<&Path>) -> Result<Vec<PathBuf>, Error> {
    let merged = out.and_then(|out| out.canonicalize().ok());
    let (mut folders, mut seen) = (Vec::new(), BTreeSet::new());
    for dir in dirs {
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
