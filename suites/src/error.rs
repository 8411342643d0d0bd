//! The user's mistakes, apart from the host's and runcert's own failures.

use std::io;
use std::path::PathBuf;

use runcert_harness::cell::NotInstalled;
use runcert_harness::evidence::EvidenceError;
use runcert_harness::manifest::ManifestError;

use crate::catalog::SelectionError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Selection(#[from] SelectionError),
    #[error(transparent)]
    Manifest(#[from] ManifestError),
    #[error(transparent)]
    NotInstalled(#[from] NotInstalled),
    #[error(transparent)]
    Evidence(#[from] EvidenceError),
    #[error("cannot use {} as the output folder: {source}", path.display())]
    OutputFolder { path: PathBuf, source: io::Error },
    #[error("{0}")]
    Host(String),
    #[error("cannot {what}: {source}")]
    Io { what: String, source: io::Error },
}

impl Error {
    pub fn exit_code(&self) -> u8 {
        if matches!(self, Self::Host(_) | Self::Io { .. }) { 3 } else { 2 }
    }

    /// For `map_err`: says what could not be done.
    pub fn doing(what: impl Into<String>) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { what: what.into(), source }
    }
}
