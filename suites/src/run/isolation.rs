//! Chooses how a run's cells are cut off from the host.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use nix::unistd::Uid;
use runcert_harness::cell::{
    Isolation, Job, Supervisor, namespace_advice, runs_programs, temp_base,
};
use runcert_harness::project::OwnedFolder;

use super::IsolationChoice;
use crate::Error;

const UNCONFINED: &str = "the runner has your full rights: it can read and change your files, and \
    reach the network. Nothing is certified.";

/// The folder in which cells on disk are made, cleared of those that a killed run left.
pub(super) fn folder_for_cells() -> Result<PathBuf, Error> {
    let base = temp_base();
    let base = base.canonicalize().map_err(|error| unusable(&base, error))?;
    OwnedFolder::remove_stale(&base);
    Ok(base)
}

fn unusable(base: &Path, why: impl Display) -> Error {
    Error::Host(format!(
        "cannot make a cell in {}: {why}; set TMPDIR to another folder",
        base.display()
    ))
}

/// Tries the isolation out, and says why it is not that of namespaces.
pub(super) fn settle_isolation(
    job: &mut Job,
    choice: IsolationChoice,
) -> Result<Option<String>, Error> {
    let why = match choice {
        IsolationChoice::Unconfined => {
            eprintln!("warning: {UNCONFINED}");
            job.conditions.isolation = Isolation::Unconfined;
            check_the_disk(job)?;
            return Ok(Some(format!("as asked, {UNCONFINED}")));
        }
        IsolationChoice::Subreaper => "as asked, no namespaces are used".to_owned(),
        IsolationChoice::Auto | IsolationChoice::Namespaces => match Supervisor::rehearse(job) {
            Ok(()) => return check_the_disk(job).map(|()| None),
            Err(error) => format!("namespaces are denied here ({error}); {}", namespace_advice()),
        },
    };
    if choice == IsolationChoice::Namespaces {
        return Err(Error::Host(why));
    }
    job.conditions.isolation = Isolation::Subreaper;
    check_the_disk(job)?;
    if let Err(error) = Supervisor::rehearse(job) {
        return Err(Error::Host(format!(
            "the runner cannot be kept from this machine, so it is not started:\n  {why}\n  \
             Landlock and seccomp cannot stand in for them: {error}\n\
             On a machine that holds nothing of value, `--isolation unconfined` runs it with your \
             full rights, and certifies nothing."
        )));
    }
    let as_root =
        Uid::effective().is_root() && !job.installed.view.is_within_anyones_reach(&job.temp_base);
    let root =
        if as_root { " It runs as root, since no other user can reach its files." } else { "" };
    Ok(Some(format!("{why}. Landlock and seccomp confine the runner.{root}")))
}

/// Otherwise a folder that is of no use would be taken for a host that forbids the isolation.
fn check_the_disk(job: &Job) -> Result<(), Error> {
    if !job.is_on_disk() {
        return Ok(());
    }
    if !runs_programs(&job.temp_base) {
        let why = "it is mounted `noexec`, and a scenario's project holds a program";
        return Err(unusable(&job.temp_base, why));
    }
    let made = OwnedFolder::create_in(&job.temp_base).and_then(OwnedFolder::remove);
    made.map_err(|error| unusable(&job.temp_base, error))
}
