//! Configures the runner.

use super::{Stage, Story};
use crate::evidence::facts::Halt;
use crate::manifest::Overlay;
use crate::project::write_file;

/// What the overlay's files hold is the harness's doing: no leak, and no change to the project.
pub fn apply_overlay(stage: &mut Stage, overlay: &Overlay) -> Story {
    stage.program.configure(overlay);
    let (variables, mut written) = (stage.program.variables(), Vec::new());
    for (name, file) in &overlay.files {
        let path = stage.layout.resolve(name);
        write_file(&path, &file.render(&variables).map_err(Halt::unusable(name))?, 0o600)?;
        written.push(path);
    }
    if written.iter().any(|path| path.starts_with(&stage.project.root)) {
        stage.project.look(None).record(&stage.coordinator.recorder);
    }
    stage.watch.disk.accept_lures_in(written);
    Ok(())
}
