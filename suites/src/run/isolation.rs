//! Chooses how a run's cells are cut off from the host.

use std::path::PathBuf;

use nix::unistd::Uid;
use runcert_harness::cell::{Isolation, Job, Supervisor, namespace_advice, temp_base};
use runcert_harness::project::OwnedFolder;

use super::IsolationChoice;
use crate::Error;

/// The folder in which cells on disk are made, cleared of those that a killed run left.
pub(super) fn folder_for_cells() -> Result<PathBuf, Error> {
    let base = temp_base();
    let base =
        base.canonicalize().map_err(Error::doing(format!("use {} for cells", base.display())))?;
    OwnedFolder::remove_stale(&base);
    Ok(base)
}

/// Tries the isolation out, and says what a fallback does not give.
pub(super) fn settle_isolation(
    job: &mut Job,
    choice: IsolationChoice,
) -> Result<Option<String>, Error> {
    let why =
        match (choice, (choice != IsolationChoice::Subreaper).then(|| Supervisor::rehearse(job))) {
            (_, Some(Ok(()))) => return Ok(None),
            (_, None) => "as asked, no namespaces are used".to_owned(),
            (_, Some(Err(error))) => {
                format!("namespaces are denied here ({error}); {}", namespace_advice())
            }
        };
    job.cast.isolation = Isolation::Subreaper;
    // If no cell at all can be made, that is the cause to name, and not the namespaces.
    Supervisor::rehearse(job).map_err(|error| Error::Host(error.to_string()))?;
    if choice == IsolationChoice::Namespaces {
        return Err(Error::Host(why));
    }
    let as_root = Uid::effective().is_root() && !job.is_within_anyones_reach();
    let root = if as_root {
        " The runner runs as root, since no other user can reach its files."
    } else {
        ""
    };
    Ok(Some(format!(
        "{why}. A subreaper counts the processes; the network is open and the host is not read-only.{root}"
    )))
}
