//! The cells of one run: each plays one scenario, and leaves its evidence.

use std::io;
use std::path::Path;
use std::sync::Mutex;

use super::lookups::out_of_reach;
use super::{Interrupt, Isolation, Job, Site, Starter, Supervisor};
use crate::evidence::facts::{NeverWorked, OutOfReach};
use crate::evidence::{Evidence, Fact, Store};
use crate::lock::locked;

/// For jobs that share their [`Binaries`](super::Binaries).
#[derive(Default)]
pub struct Cells(Mutex<Ready>);

#[derive(Default)]
struct Ready {
    starter: Option<Starter>,
    /// An empty cell for the next job, if that has the same site.
    spare: Option<(Site, Supervisor)>,
}

impl Cells {
    /// Plays one scenario and leaves its sealed evidence in `folder`.
    pub fn record(&self, job: &Job, folder: &Path, interrupt: &Interrupt) -> io::Result<()> {
        let supervisor = self.supervisor_for(job)?;
        let mut store = Store::create(folder, &job.conditions)?;
        let kinds = supervisor.save(job, &mut store, interrupt)?;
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

    /// The next cell is made while this one is set up. One on disk is not: it would be seen there.
    fn supervisor_for(&self, job: &Job) -> io::Result<Supervisor> {
        let (site, mut ready) = (Site::of(job), locked(&self.0));
        let spare = ready.spare.take().filter(|(its, spare)| *its == site && spare.is_waiting());
        let supervisor = spare.map_or_else(|| ready.start(job, &site), |(_, spare)| Ok(spare))?;
        let supervisor = supervisor.told(job)?;
        if !site.is_on_disk {
            // If it cannot be started, the next scenario tries again and says why.
            ready.spare = ready.start(job, &site).ok().map(|spare| (site, spare));
        }
        Ok(supervisor)
    }
}

impl Ready {
    fn start(&mut self, job: &Job, site: &Site) -> io::Result<Supervisor> {
        let alive = self.starter.take_if(Starter::is_alive);
        let starter = alive.map_or_else(|| Starter::load(&job.installed.binaries.runcert()), Ok)?;
        Supervisor::start(self.starter.insert(starter), site)
    }
}
