//! What really happened: processes, the disk, the probe, the ledger and system calls. It knows no
//! story, and none of a manifest's tools.

mod album;
mod calls;
mod census;
mod disk;
mod effort;
mod full_disk;
mod ledger;
mod ledger_changes;
mod memory;
mod own_probes;
mod probes;
mod state;
#[cfg(test)]
mod tests;
mod trace;
pub mod usage;

use std::rc::Rc;
use std::{io, thread};

pub use album::{Album, Page};
pub use calls::Calls;
pub use census::Survivors;
pub use disk::Disk;
pub use effort::Effort;
pub use full_disk::{FullDisk, Slack};
pub use ledger::Ledger;
pub use memory::TreeMemory;
pub use own_probes::OwnProbes;
pub use probes::Probes;
pub use state::DurableState;
pub use trace::{Aim, Trace, Trap};

use crate::cell::{Layout, Roles};
use crate::coordinator::{Coordinator, Story};
use crate::evidence::facts::Moment;
use crate::leak::Scanner;
use crate::project::{Project, WITNESS};
use ledger_changes::LedgerChanges;

pub struct Watch {
    pub probes: Probes,
    pub survivors: Survivors,
    pub disk: Disk,
    pub calls: Calls,
    pub ledger: Option<Ledger>,
    pub trace: Option<Trace>,
    /// Off in a story whose ledger nothing judges.
    pub copies_ledger: bool,
    ledger_changes: Option<LedgerChanges>,
    project: Project,
    coordinator: Rc<Coordinator>,
}

impl Watch {
    pub fn start(
        project: &Project,
        scanner: Scanner,
        calls: Calls,
        layout: &Layout,
        has_ledger: bool,
        roles: Roles,
        coordinator: Rc<Coordinator>,
    ) -> io::Result<Self> {
        let recorder = &coordinator.recorder;
        Ok(Self {
            probes: Probes::listen(
                &project.root.join(WITNESS),
                roles.clone(),
                coordinator.clone(),
            )?,
            survivors: Survivors {
                project: project.root.clone(),
                roles,
                coordinator: coordinator.clone(),
            },
            disk: Disk::new(layout.clone(), scanner, recorder.clone()),
            calls,
            ledger: has_ledger.then(|| Ledger::in_project(&project.root)),
            trace: None,
            copies_ledger: true,
            ledger_changes: None,
            project: project.clone(),
            coordinator,
        })
    }

    /// Records all that can be seen from outside at this moment, and at the end the project's state.
    pub fn inspect(&mut self, moment: Moment) -> Story {
        let (calls, project) = (self.calls.clone(), self.project.clone());
        let beside = thread::spawn(move || {
            let at_end = || (moment == Moment::End).then(|| project.look(Some(moment)));
            calls.read_command_lines().map(|()| at_end())
        });
        self.disk.scan(moment);
        self.calls.record_files(moment == Moment::End, |found| self.disk.is_seeded(found))?;
        match beside.join().expect("a look does not panic")? {
            Some(look) => look.record(&self.coordinator.recorder),
            None => self.project.record_changed_stamps(moment, &self.coordinator.recorder),
        }
        self.copy_ledger(moment);
        Ok(())
    }

    pub fn copy_ledger(&self, moment: Moment) {
        if let Some(ledger) = self.ledger.as_ref().filter(|_| self.copies_ledger) {
            ledger.copy(moment, &self.coordinator.recorder, || self.probes.running());
        }
    }

    /// Makes each change to the ledger an event, or no longer.
    pub fn follow_ledger(&mut self, on: bool) -> io::Result<()> {
        self.ledger_changes = match (self.ledger_changes.take(), &self.ledger) {
            (None, Some(ledger)) if on => {
                Some(LedgerChanges::start(&ledger.root, self.coordinator.events.clone())?)
            }
            (known, _) => known.filter(|_| on),
        };
        Ok(())
    }
}
