//! Finds the runner's own files.

use std::path::PathBuf;

use runcert_harness::evidence::facts::{Cause, Halt};
use runcert_harness::stage::Story;

use super::{Rig, show};
use crate::resource_reconciliation::wire::{Files, Shown};

impl Rig<'_> {
    pub fn files(&mut self, operation: &str) -> Story<Files> {
        let Shown { files, .. } = self.arrange(&show(operation))?;
        let state = self.state()?;
        // Stories write to these files, so they must be the ones that the manifest hands over.
        let handed_over = |file: PathBuf| {
            let real = self.stage.project.root.join(&file).canonicalize().ok();
            let file = file.display();
            let astray = format!("`show` names {file}, which is no file below `resources.state`");
            real.filter(|real| real.starts_with(&state))
                .ok_or_else(|| Halt::new(Cause::Mismatch, astray))
        };
        Ok(Files { record: handed_over(files.record)?, registry: handed_over(files.registry)? })
    }

    pub fn state(&self) -> Story<PathBuf> {
        let state = crate::verbs::place(self.stage, &self.section.state)?;
        state.canonicalize().map_err(|error| {
            Halt::new(Cause::Mismatch, format!("cannot find `resources.state`: {error}"))
        })
    }
}
