//! Configures the runner.

use std::fs;

use super::{Stage, Story};
use crate::evidence::facts::Halt;
use crate::manifest::Overlay;
use crate::project::write_file;

/// Lays `overlay` over the manifest's own settings, in place of any earlier one. What its files hold
/// is the harness's doing: no leak, and no change to the project.
pub fn apply_overlay(stage: &mut Stage, overlay: &Overlay) -> Story {
    let whole = Overlay::base_of(&stage.manifest).under(overlay);
    let earlier = stage.program.configure(whole.clone()).files;
    let (variables, mut changed) = (stage.program.variables(), Vec::new());
    for name in earlier.keys().filter(|name| !whole.files.contains_key(*name)) {
        let path = stage.layout.resolve(name);
        // The runner may have removed it.
        let _ = fs::remove_file(&path);
        changed.push(path);
    }
    for (name, file) in whole.files.iter().filter(|(name, file)| earlier.get(*name) != Some(file)) {
        let path = stage.layout.resolve(name);
        write_file(&path, &file.render(&variables).map_err(Halt::unusable(name))?, 0o600)?;
        changed.push(path);
    }
    if changed.iter().any(|path| path.starts_with(&stage.project.root)) {
        stage.project.look(None).record(&stage.coordinator.recorder);
    }
    stage.watch.disk.accept_lures_in(changed);
    Ok(())
}
