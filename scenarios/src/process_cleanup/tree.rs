//! Has the runner launch the probe's tree of all four shapes.

use crate::prelude::*;

pub(super) fn plant(stage: &mut Stage, kind: ToolKind) -> Story<Handle> {
    stage.launch()?;
    let mut tree = stage.begin(kind, Mode::Tree)?;
    if kind == ToolKind::Start {
        stage.await_result(&mut tree)?;
    }
    stage.await_shapes(
        &mut tree,
        &[Shape::Child, Shape::Grandchild, Shape::Stubborn, Shape::Daemon],
    )?;
    // The child writes once the tree is whole.
    stage.await_output(&mut tree)?;
    Ok(tree)
}

/// The runner gets `signal` while the tree is its foreground command.
pub(super) fn signal_the_runner(stage: &mut Stage, signal: Signal) -> Story {
    let tree = plant(stage, ToolKind::Run)?;
    stage.about_to_end(&tree, EndedBy::RunnerSignal(signal as i32))?;
    stage.signal_runner(signal)?;
    stage.await_aftermath(&tree)
}
