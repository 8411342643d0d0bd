//! Keeps a supervisor loaded for the next scenario, since loading runcert is much of a cell's cost.

use std::io;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use super::{Interrupt, Job, Supervisor};
use crate::evidence::Store;

/// For jobs that share their [`Binaries`](super::Binaries). Each supervisor still serves one only.
#[derive(Default)]
pub struct Standby(Mutex<Option<Supervisor>>);

impl Standby {
    /// As [`Supervisor::record`]. The next supervisor loads while this one makes its cell.
    pub fn record(&self, job: &Job, folder: &Path, interrupt: &Interrupt) -> io::Result<()> {
        let store = Store::create(folder, &job.cast)?;
        let mut waiting = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let supervisor = waiting.take_if(Supervisor::is_alive);
        let supervisor = supervisor.map_or_else(|| Supervisor::load(job), Ok)?.assign(job)?;
        // If it cannot be loaded, the next scenario tries again and says why.
        *waiting = Supervisor::load(job).ok();
        drop(waiting);
        supervisor.save(job, store, interrupt)
    }
}

impl Drop for Standby {
    fn drop(&mut self) {
        let waiting = self.0.get_mut().unwrap_or_else(PoisonError::into_inner).take();
        // It complains that no job came, which is no news.
        drop(waiting.map(Supervisor::end));
    }
}
