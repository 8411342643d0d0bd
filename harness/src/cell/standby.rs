//! Keeps a supervisor loaded for the next scenario, since loading runcert is much of a cell's cost.

use std::io;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use super::lookups::out_of_reach;
use super::{Interrupt, Isolation, Job, Supervisor};
use crate::evidence::facts::{NeverWorked, OutOfReach};
use crate::evidence::{Evidence, Fact, Store};

/// For jobs that share their [`Binaries`](super::Binaries). Each supervisor still serves one only.
#[derive(Default)]
pub struct Standby(Mutex<Option<Supervisor>>);

impl Standby {
    /// Plays one scenario and leaves its sealed evidence in `folder`.
    pub fn record(&self, job: &Job, folder: &Path, interrupt: &Interrupt) -> io::Result<()> {
        let mut store = Store::create(folder, &job.conditions)?;
        let kinds = self.assign(job)?.save(job, &mut store, interrupt)?;
        if kinds.contains(NeverWorked::KIND)
            && !job.lists_lookups
            && job.conditions.isolation != Isolation::Unconfined
            && let Some(missed) = self.look_for_the_cause(job, folder, interrupt)?
        {
            store.record(&missed)?;
        }
        store.seal()
    }

    /// Plays the scenario again, to see which paths the runner looks for.
    fn look_for_the_cause(
        &self,
        job: &Job,
        beside: &Path,
        interrupt: &Interrupt,
    ) -> io::Result<Option<OutOfReach>> {
        let mut job = Job { lists_lookups: true, keep: false, upstream: None, ..job.clone() };
        job.conditions.live = None;
        let folder = tempfile::tempdir_in(beside)?;
        self.record(&job, folder.path(), interrupt)?;
        let listed = Evidence::open(folder.path()).map_err(io::Error::other)?;
        Ok(out_of_reach(&listed, &job.installed))
    }

    /// The next supervisor loads while this one makes its cell.
    fn assign(&self, job: &Job) -> io::Result<Supervisor> {
        let mut waiting = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let supervisor = waiting.take_if(Supervisor::is_alive);
        let supervisor = supervisor.map_or_else(|| Supervisor::load(job), Ok)?.assign(job)?;
        // If it cannot be loaded, the next scenario tries again and says why.
        *waiting = Supervisor::load(job).ok();
        Ok(supervisor)
    }
}

impl Drop for Standby {
    fn drop(&mut self) {
        let waiting = self.0.get_mut().unwrap_or_else(PoisonError::into_inner).take();
        // It complains that no job came, which is no news.
        drop(waiting.map(Supervisor::end));
    }
}
