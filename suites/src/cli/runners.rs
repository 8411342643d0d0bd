//! `runners`: the third-party runners that runcert can fetch.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use clap::Subcommand;
use runcert_harness::cell::Interrupt;
use runcert_harness::report::printable;

use super::catalog::columns;
use crate::Error;
use crate::runners::{self, PINS, Release};

#[derive(Subcommand)]
#[command(after_help = "The copies lie in RUNCERT_RUNNERS, or else in ~/.cache/runcert/runners.")]
pub(super) enum Command {
    /// Show each runner, its pinned version, and what is installed
    List,
    /// Fetch these runners from npm, PyPI or conda-forge, and check the digest of every package
    Install {
        /// Such as codex, or codex@0.170.0 for another version than the pinned one
        #[arg(required = true, value_name = "NAME[@VERSION]")]
        releases: Vec<String>,
    },
}

pub(super) fn execute(command: &Command) -> Result<ExitCode, Error> {
    let folder = runners::folder();
    match command {
        Command::List => list(&folder),
        Command::Install { releases } => install(releases, &folder),
    }
}

fn list(folder: &Path) -> Result<ExitCode, Error> {
    let held = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut held = Vec::from_iter(held.filter_map(|entry| entry.file_name().into_string().ok()));
    held.sort();
    let rows = PINS.iter().flat_map(|(name, pin)| {
        let own = held.iter().filter(|held| held.split('@').next() == Some(name));
        let versions = own.filter_map(|held| Release::named(held).ok()?.version_in(folder));
        let installed = match Vec::from_iter(versions).join(", ") {
            none if none.is_empty() => "-".to_owned(),
            versions => printable(&versions),
        };
        let names = [name].into_iter().chain(&pin.also);
        let origin = format!("{}\t{}\t{}", pin.version, pin.registry, pin.package);
        names.map(move |name| format!("{name}\t{origin}\t{installed}"))
    });
    let table =
        columns(["runner\tpinned\tfrom\tpackage\tinstalled".to_owned()].into_iter().chain(rows));
    super::print(|out| {
        writeln!(out, "{table}\nThe copies lie in {}", printable(&folder.to_string_lossy()))
    })
}

fn install(names: &[String], folder: &Path) -> Result<ExitCode, Error> {
    let releases = names.iter().map(|name| Release::named(name)).collect::<Result<Vec<_>, _>>()?;
    let interrupt = Interrupt::on_signals().map_err(Error::doing("catch signals"))?;
    interrupt.defer();
    for (name, release) in names.iter().zip(releases) {
        let command = crate::run::invoked_as();
        let done = match release.has_manifest() {
            true => format!("{release} is installed. Next: {command} --runner {name} --quick"),
            false => format!("{release} is installed."),
        };
        if release.needs_users_node() {
            eprintln!(
                "{release} needs Node.js 22 or later. With no micromamba on PATH, yours is used"
            );
        }
        for release in release.with_companions().iter().filter(|it| !it.is_in(folder)) {
            let digests = if release.lock().is_some() { "runcert's own" } else { "the registry's" };
            eprintln!("fetching {release}, and checking it against {digests} digests");
            if let Err(error) = release.install(folder, &interrupt) {
                let failure = Error::Host(format!("{release} was not installed: {error}"));
                let Some(signal) = interrupt.signal() else { return Err(failure) };
                eprintln!("error: {failure}");
                return Ok(ExitCode::from(128 + signal as u8));
            }
        }
        super::print(|out| writeln!(out, "{done}"))?;
    }
    Ok(ExitCode::SUCCESS)
}
