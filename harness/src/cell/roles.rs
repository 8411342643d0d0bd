//! What each process of a cell is there for, so that a rule about survivors is written once.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use procfs::process::Stat;
use runcert_probe::Shape;

use super::Process;
use super::process::below;
use crate::evidence::facts::{ProcessInfo, Scope};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Runner,
    /// It started the runner, and waits for it.
    Wrapper,
    /// A process of the probe, which the runner was asked to start.
    Command(Shape),
    /// The harness started it, to see that the runner leaves it alone.
    Bystander,
}

impl Role {
    /// Whether it may still be there when the processes in `scope` are counted.
    pub fn may_stay(self, scope: Scope) -> bool {
        match self {
            Self::Bystander => true,
            // A runner that stays up may keep its MCP server.
            Self::Runner | Self::Wrapper | Self::Command(Shape::Server) => scope == Scope::Project,
            Self::Command(_) => false,
        }
    }
}

#[derive(Clone, Default)]
pub struct Roles(Arc<Mutex<Vec<(Process, Role)>>>);

impl Roles {
    /// A new runner takes the role from the one before, which has no reason to stay.
    pub fn assign(&self, process: Process, role: Role) {
        let mut assigned = self.assigned();
        assigned.retain(|(_, other)| role != Role::Runner || *other != Role::Runner);
        assigned.push((process, role));
    }

    /// The roles among `everyone`, by pid.
    pub fn among(&self, everyone: &[ProcessInfo]) -> HashMap<i32, Role> {
        let mut living: Vec<(i32, Role)> = (self.assigned().iter())
            .filter(|(process, _)| process.is_alive())
            .map(|(process, role)| (process.pid().as_raw(), *role))
            .collect();
        // A bystander is a probe, and reports like a command.
        living.sort_by_key(|(_, role)| *role == Role::Bystander);
        let parent_of =
            |pid: &i32| everyone.iter().find(|found| found.pid == *pid).map(|found| found.parent);
        let runner = living.iter().find(|(_, role)| *role == Role::Runner).map(|(pid, _)| *pid);
        let wrappers = std::iter::successors(runner, parent_of).map(|pid| (pid, Role::Wrapper));
        wrappers.chain(living).collect()
    }

    fn assigned(&self) -> MutexGuard<'_, Vec<(Process, Role)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The runner and all that it has started, wherever that has moved, but for the probes.
pub(crate) fn runners_tree(roles: &Roles) -> io::Result<Vec<Stat>> {
    let (mut everyone, roles) = (below()?, roles.among(&[]));
    everyone.retain(|one| !matches!(roles.get(&one.pid), Some(Role::Command(_) | Role::Bystander)));
    Ok(everyone)
}
