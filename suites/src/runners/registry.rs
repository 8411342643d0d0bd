//! The three places that runners come from.

use std::path::Path;
use std::{fmt, fs, io};

use runcert_harness::cell::Interrupt;
use serde::Deserialize;

use super::{conda, npm, pypi};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Registry {
    #[default]
    Npm,
    Pypi,
    CondaForge,
}

/// What to fetch, and where to.
pub(super) struct Order<'a> {
    pub(super) package: &'a str,
    pub(super) version: &'a str,
    pub(super) extras: &'a [String],
    /// With none, the registry's own digests are checked.
    pub(super) lock: Option<&'a str>,
    /// The folder of the interpreter that the copy will run on.
    pub(super) runtime: Option<&'a Path>,
    /// For the package manager's own files. It holds `copy`, and is thrown away.
    pub(super) draft: &'a Path,
    pub(super) copy: &'a Path,
    /// Where `copy` will be moved to. Some packages write that into their files.
    pub(super) place: &'a Path,
    pub(super) interrupt: &'a Interrupt,
}

impl Registry {
    pub(super) fn fetch(self, order: &Order) -> io::Result<()> {
        match self {
            Self::Npm => npm::fetch(order),
            Self::Pypi => pypi::fetch(order),
            Self::CondaForge => conda::fetch(order),
        }
    }

    /// Whether a lock has anything for this kind of machine.
    pub(super) fn fits_this_host(self, lock: &str) -> bool {
        self != Self::CondaForge || !conda::locked(lock).is_empty()
    }

    /// By the package manager's own record.
    pub(super) fn version_in(self, copy: &Path, package: &str) -> Option<String> {
        match self {
            Self::Npm => npm::version_in(copy, package),
            Self::Pypi => pypi::version_in(copy, package),
            Self::CondaForge => conda::version_in(copy, package),
        }
    }

    /// Whether an install may have made this entry of a runner's folder.
    pub(super) fn may_have_made(self, entry: &fs::DirEntry) -> bool {
        let name = entry.file_name();
        let is_beside = |mark| entry.path().with_file_name(mark).exists() && entry.path().is_dir();
        match self {
            Self::Npm => npm::INSTALLED.iter().any(|own| name == *own),
            Self::Pypi => name == pypi::MARK || is_beside(pypi::MARK),
            Self::CondaForge => is_beside(conda::RECORDS),
        }
    }
}

impl fmt::Display for Registry {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Npm => "npm",
            Self::Pypi => "PyPI",
            Self::CondaForge => "conda-forge",
        })
    }
}
