//! Finds the path for want of which a runner does not start. Inside a cell, a path that is not
//! shown looks like one that does not exist; so the cell lists all that is sought, and runcert,
//! outside, picks those that the host has.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use libc::c_long;

use super::Installed;
use super::needs::{Needs, entries, interpreter_of};
use crate::evidence::facts::{CommandOutput, Halt, OutOfReach, Sought};
use crate::evidence::{Evidence, Recorder};
use crate::syscall::File::{self, At};
use crate::syscall::filter::Rule;
use crate::syscall::{Answer, Caller, Inspector};

const PATHS_KEPT: usize = 50_000;
const PATHS_NAMED: usize = 3;
/// A cell has its own, and the state of the host's services is nothing that a runner needs.
const NEVER_NEEDED: [&str; 3] = ["/proc", "/dev", "/run"];

const LOOKUPS: &[(c_long, File)] = &[
    (libc::SYS_execve, File::Path(0)),
    (libc::SYS_chdir, File::Path(0)),
    (libc::SYS_openat, At(0)),
    (libc::SYS_openat2, At(0)),
    (libc::SYS_newfstatat, At(0)),
    (libc::SYS_statx, At(0)),
    (libc::SYS_faccessat, At(0)),
    (libc::SYS_faccessat2, At(0)),
    (libc::SYS_readlinkat, At(0)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_open, File::Path(0)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_stat, File::Path(0)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_lstat, File::Path(0)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_access, File::Path(0)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_readlink, File::Path(0)),
];

pub(super) struct Lookups {
    recorder: Recorder,
    told: Mutex<HashSet<Sought>>,
}

impl Lookups {
    pub(super) fn new(recorder: Recorder) -> Self {
        Self { recorder, told: Mutex::default() }
    }
}

impl Inspector for Lookups {
    fn rules(&self) -> Vec<Rule> {
        LOOKUPS.iter().map(|(call, _)| Rule::hold(*call)).collect()
    }

    fn decide(&self, caller: &Caller) -> Answer {
        let path = caller.find_in(LOOKUPS).and_then(|file| caller.path(file).ok());
        if let Some(path) = path.and_then(|path| path.into_os_string().into_string().ok()) {
            let sought = Sought { path: path.into(), to_run: caller.call == libc::SYS_execve };
            let mut told = self.told.lock().unwrap_or_else(PoisonError::into_inner);
            if told.len() < PATHS_KEPT && told.insert(sought.clone()) {
                self.recorder.record(&sought);
            }
        }
        Answer::Continue
    }
}

/// What a play that listed its lookups sought in vain, if anything: first what the runner itself
/// complained of, and then what it sought last.
pub(super) fn out_of_reach(listed: &Evidence, installed: &Installed) -> Option<OutOfReach> {
    let (view, needs) = (&installed.view, Needs::new(installed.view.clone(), Default::default()));
    let is_missed = |path: &PathBuf| {
        let Ok(real) = path.canonicalize() else { return false };
        let is_there = view.shows(&real) && view.has_links_to(path) || view.leads_through(&real);
        !is_there
            && !NEVER_NEEDED
                .iter()
                .any(|folder| path.starts_with(folder) || real.starts_with(folder))
            && !needs.is_shared(&real)
    };
    let mut sought = listed.all::<Sought>().ok()?;
    sought.reverse();
    let interpreters =
        sought.iter().filter(|one| one.to_run).filter_map(|one| interpreter_of(&one.path));
    let paths = interpreters.chain(sought.iter().map(|one| one.path.clone()));
    let outputs = listed.all::<CommandOutput>().ok()?.into_iter().map(|one| one.fact.text.text);
    let halts = listed.all::<Halt>().ok()?.into_iter().map(|halt| halt.fact.message);
    let said: String = outputs.chain(halts).collect();
    // An interpreter lists a folder, and never asks for the module that it does not see there.
    let in_part =
        sought.iter().filter(|one| view.leads_through(&one.path) && !view.shows(&one.path));
    let beside = in_part.flat_map(|one| entries(&one.path)).filter(|entry| {
        entry.file_stem().is_some_and(|stem| said.contains(&format!("'{}'", stem.display())))
    });
    let mut missed: Vec<PathBuf> = beside.chain(paths).filter(is_missed).collect();
    let is_named = |path: &Path| said.contains(&*path.to_string_lossy());
    missed.sort_by_cached_key(|path| !is_named(path));
    let mut paths: Vec<PathBuf> = Vec::new();
    for path in missed {
        if paths.len() < PATHS_NAMED && !paths.iter().any(|known| known.starts_with(&path)) {
            paths.push(path);
        }
    }
    let declared = listed.manifest().reach.iter().map(|template| template.0.clone());
    let reach = declared.chain(paths.iter().map(|path| path.display().to_string())).collect();
    (!paths.is_empty()).then_some(OutOfReach { paths, reach })
}
