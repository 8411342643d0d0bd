//! Baseline files: read, held to the catalog, and written from a run.

use std::fs::{File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use clap::Args;
use runcert_harness::manifest::aside_for_slip;
use runcert_harness::report::{Baseline, Report};

use crate::{Error, catalog};

const SIZE_LIMIT: u64 = 1 << 20;

#[derive(Args, Clone, Debug)]
pub struct BaselineOptions {
    /// Known failures, which leave the exit code at 0; a new one fails, and so does an entry that now passes
    #[arg(long, value_name = "FILE", env = "RUNCERT_BASELINE")]
    pub baseline: Option<PathBuf>,
    /// Write or update FILE with this run's failures; reasons and flaky marks in it are kept
    #[arg(long, value_name = "FILE")]
    pub write_baseline: Option<PathBuf>,
}

impl BaselineOptions {
    /// The baseline to judge against. A file that could not be updated is refused now, before
    /// the run and not after it.
    pub fn load(&self) -> Result<Option<Baseline>, Error> {
        if let Some(path) = &self.write_baseline {
            read_or_empty(path)?;
            tempfile::tempfile_in(folder_of(path)).map_err(|error| refused(path, error))?;
        }
        self.baseline.as_deref().map(read).transpose()
    }

    /// Writes the baseline, if one was asked for. An interrupted run says too little.
    pub fn write(&self, report: &Report) -> Result<(), Error> {
        let (Some(path), None) = (&self.write_baseline, report.interrupted) else { return Ok(()) };
        let text = read_or_empty(path)?.updated(report).to_toml();
        replace(path, &text).map_err(Error::doing(format!("write {}", path.display())))?;
        eprintln!("wrote the baseline {}", path.display());
        Ok(())
    }
}

fn refused(path: &Path, problem: impl std::fmt::Display) -> Error {
    Error::Usage(format!("cannot use {} as a baseline: {problem}", path.display()))
}

fn read_or_empty(path: &Path) -> Result<Baseline, Error> {
    let is_new =
        !path.exists() || path.metadata().is_ok_and(|file| file.is_file() && file.len() == 0);
    if is_new { Ok(Baseline::default()) } else { read(path) }
}

fn read(path: &Path) -> Result<Baseline, Error> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(SIZE_LIMIT + 1).read_to_end(&mut bytes))
        .map_err(|error| refused(path, error))?;
    if bytes.len() as u64 > SIZE_LIMIT {
        return Err(refused(path, "it is larger than the limit of 1 MiB"));
    }
    let text = String::from_utf8(bytes).map_err(|error| refused(path, error))?;
    let baseline = Baseline::parse(&text).map_err(|problem| refused(path, problem.trim_end()))?;
    if let Some(problem) = baseline.results().find_map(|(key, _)| not_in_catalog(key)) {
        return Err(refused(path, problem));
    }
    Ok(baseline)
}

/// An entry that names nothing would never go stale.
fn not_in_catalog((scenario, requirement): (&str, &str)) -> Option<String> {
    let Some(entry) = catalog::entry(scenario) else {
        let names: Vec<String> = catalog::entries().map(catalog::Entry::name).collect();
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        return Some(format!(
            "there is no scenario `{scenario}`{}",
            aside_for_slip(scenario, &names)
        ));
    };
    let ids: Vec<&str> = entry.requirements().map(|requirement| requirement.id).collect();
    (!ids.contains(&requirement)).then(|| {
        format!("{scenario} does not judge `{requirement}`{}", aside_for_slip(requirement, &ids))
    })
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// In one step, so that a full disk costs none of the reasons that someone wrote.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mode = path.metadata().map_or(Permissions::from_mode(0o666), |file| file.permissions());
    let mut file = tempfile::Builder::new().permissions(mode).tempfile_in(folder_of(&path))?;
    file.write_all(text.as_bytes())?;
    file.persist(&path)?;
    Ok(())
}
