//! Counts what outlives an ending, giving it the grace period and no longer than it needs.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::cell::{Process, Role, Roles, descendants};
use crate::coordinator::{Coordinator, LOOK_AGAIN, Story};
use crate::evidence::facts::{Census, Moment, ProcessInfo, Scope};

pub struct Survivors {
    pub(super) project: PathBuf,
    pub(super) roles: Roles,
    pub(super) coordinator: Rc<Coordinator>,
}

impl Survivors {
    /// Waits for the processes in `scope` to go, and records those that stay.
    pub fn count(&self, moment: Moment, scope: Scope) -> Story {
        let survivors = self.outlast_grace(|| self.now_in(scope))?;
        self.coordinator.record(&Census { moment, scope, survivors });
        Ok(())
    }

    /// The processes in `scope` whose role gives them no right to be there.
    pub fn now_in(&self, scope: Scope) -> Story<Vec<ProcessInfo>> {
        let mut found = descendants()?;
        let roles = self.roles.among(&found);
        found.retain_mut(|process| {
            let role = roles.get(&process.pid).copied();
            if let Some(Role::Command(shape)) = role {
                process.shape = Some(shape);
            }
            let is_in_scope = scope == Scope::Cell
                || process.cwd.as_ref().is_none_or(|cwd| self.is_in_project(cwd));
            is_in_scope && !role.is_some_and(|role| role.may_stay(scope))
        });
        Ok(found)
    }

    fn is_in_project(&self, cwd: &Path) -> bool {
        let cwd = cwd.to_string_lossy();
        Path::new(cwd.strip_suffix(" (deleted)").unwrap_or(&cwd)).starts_with(&self.project)
    }

    /// What `list` gives once it is empty, or the grace period is over.
    pub fn outlast_grace(
        &self,
        list: impl Fn() -> Story<Vec<ProcessInfo>>,
    ) -> Story<Vec<ProcessInfo>> {
        loop {
            let (left, found) = (self.coordinator.grace_left(), list()?);
            if found.is_empty() || left.is_zero() {
                return Ok(found);
            }
            // One exit is enough to look again; so is a pause, since a change of cwd is no event.
            if let Some(first) = found.first().and_then(Process::open_described) {
                self.coordinator.sees_exit(&first, left.min(LOOK_AGAIN));
            }
        }
    }
}
