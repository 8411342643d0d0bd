//! Baseline files: read, held to the catalog, and written from a run.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use clap::Args;
use runcert_harness::input::Text;
use runcert_harness::manifest::aside_for_slip;
use runcert_harness::report::{Baseline, Report};

use crate::{Error, catalog};

const SIZE_LIMIT: u64 = 1 << 20;
/// As many symlinks in a row as Linux follows.
const LINK_LIMIT: usize = 40;

#[derive(Args, Clone, Debug)]
pub struct BaselineOptions {
    /// Known failures, which leave the exit code at 0; a new one fails, and so does an entry that now passes
    #[arg(long, value_name = "FILE", env = "RUNCERT_BASELINE")]
    pub baseline: Option<PathBuf>,
    /// Write or update FILE with an entry for each finding; reasons, comments and flaky marks in it are kept
    #[arg(long, value_name = "FILE")]
    pub write_baseline: Option<PathBuf>,
}

impl BaselineOptions {
    /// The baseline to judge against. A file that could not be updated is refused now, before
    /// the run and not after it.
    pub fn load(&self) -> Result<Option<Baseline>, Error> {
        if let Some(path) = &self.write_baseline {
            parse(path, &read_or_begin(path)?)?;
            tempfile::tempfile_in(folder_of(&behind_links(path)))
                .map_err(|error| refused(path, error))?;
        }
        let read = |path: &Path| {
            parse(path, &Text::read(path, SIZE_LIMIT).map_err(|error| refused(path, error))?)
        };
        let baseline = self.baseline.as_deref().map(read).transpose()?;
        if self.write_baseline.is_none() && baseline.iter().any(Baseline::excuses_any_cause) {
            eprintln!(
                "note: the baseline excuses requirements whatever breaks them; --write-baseline \
                 narrows that to the causes, and keeps your reasons"
            );
        }
        Ok(baseline)
    }

    /// Writes the baseline, if one was asked for and the run says enough.
    pub fn write(&self, report: &Report) -> Result<(), Error> {
        let (Some(path), None) = (&self.write_baseline, report.interrupted) else { return Ok(()) };
        if report.judged_nothing() {
            eprintln!("did not write the baseline {}: the run judged nothing", path.display());
            return Ok(());
        }
        let file = read_or_begin(path)?;
        let text = Baseline::updated(&file.text, report).map_err(|why| refused(path, why))?;
        let bytes = file.encode(&text);
        if bytes.len() as u64 > SIZE_LIMIT {
            return Err(refused(path, "with this run's entries it would pass the limit of 1 MiB"));
        }
        if bytes != file.saved {
            replace(path, &bytes).map_err(Error::doing(format!("write {}", path.display())))?;
        }
        eprintln!("wrote the baseline {}", path.display());
        for scenario in report.scenarios.iter().filter(|scenario| scenario.inert) {
            eprintln!("  but not for {}, in which the runner did nothing", scenario.name);
        }
        Ok(())
    }
}

fn refused(path: &Path, problem: impl std::fmt::Display) -> Error {
    Error::Usage(format!("cannot use {} as a baseline: {problem}", path.display()))
}

/// A file that is missing or blank is read as a baseline with no entry.
fn read_or_begin(path: &Path) -> Result<Text, Error> {
    let mut file = match Text::read(path, SIZE_LIMIT) {
        Err(error) if error.kind() == ErrorKind::NotFound => Text::default(),
        read => read.map_err(|error| refused(path, error))?,
    };
    if file.text.trim().is_empty() {
        file.text = Baseline::default().to_toml();
    }
    Ok(file)
}

fn parse(path: &Path, file: &Text) -> Result<Baseline, Error> {
    let baseline = Baseline::parse(&file.text).map_err(|problem| refused(path, problem))?;
    if let Some(problem) = baseline.listed().find_map(not_in_catalog) {
        return Err(refused(path, problem));
    }
    Ok(baseline)
}

/// An entry that names nothing would never go stale.
fn not_in_catalog((scenario, requirement): (&str, Option<&str>)) -> Option<String> {
    let Some(entry) = catalog::entry(scenario) else {
        let names: Vec<String> = catalog::entries().map(catalog::Entry::name).collect();
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        return Some(format!(
            "there is no scenario `{scenario}`{}",
            aside_for_slip(scenario, &names)
        ));
    };
    let requirement = requirement?;
    let ids: Vec<&str> = entry.requirements().map(|requirement| requirement.id).collect();
    (!ids.contains(&requirement)).then(|| {
        format!("{scenario} does not judge `{requirement}`{}", aside_for_slip(requirement, &ids))
    })
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Where a symlink leads, even if nothing is there yet.
fn behind_links(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(folder_of(link).join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow)
        .take(LINK_LIMIT + 1)
        .last()
        .unwrap_or_default()
}

/// In one step, so that a full disk costs none of the reasons that someone wrote.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = behind_links(path);
    let mut draft = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder_of(&path))?;
    if let Ok(old) = path.metadata() {
        // Only root can give a file away, and others only to a group of theirs.
        let _ = fchown(&draft, None, Some(old.gid())).and(fchown(&draft, Some(old.uid()), None));
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(&path)?;
    Ok(())
}
