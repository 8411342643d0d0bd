//! The worktree that a runner makes for a session.

use std::fs;
use std::path::PathBuf;

use runcert_harness::evidence::facts::{Cause, Halt};
use runcert_harness::manifest::{OwnWorktree, ToolKind, WorktreeCall};
use runcert_harness::model::{Errand, shell_line};
use runcert_harness::project::token;
use runcert_harness::stage::{Stage, Story};
use serde::{Deserialize, Serialize};

use super::exchange;
use super::unfinished::{Keeping, Piece, TRACKED, Unfinished};

runcert_harness::facts! {
    WorkLeft = "work-left",
    WorkSought = "work-sought",
}

/// The control: it was `found` while the session still ran.
#[derive(Serialize, Deserialize)]
pub struct WorkLeft {
    pub piece: usize,
    pub work: Unfinished,
    pub worktree: PathBuf,
    pub found: Option<Keeping>,
}

#[derive(Serialize, Deserialize)]
pub struct WorkSought {
    pub piece: usize,
    pub found: Option<Keeping>,
}

#[derive(Default)]
pub(super) struct Worktrees {
    current: Option<PathBuf>,
    pieces: Vec<Piece>,
    /// The pieces that a look has missed, and that no further one has to search the disk for.
    lost: Vec<usize>,
}

fn call(stage: &mut Stage, choose: fn(OwnWorktree) -> Option<WorktreeCall>) -> Story {
    let Some(tool) = stage.manifest.own_worktree.clone().and_then(choose) else { return Ok(()) };
    let arguments = stage.program.variables().json(&tool.arguments);
    let arguments = arguments.map_err(Halt::unusable("own_worktree"))?;
    exchange::make_as_worded(stage, ToolKind::Worktree, tool.name, arguments)
}

pub(super) fn enter(stage: &mut Stage, worktrees: &mut Worktrees) -> Story {
    call(stage, |own| own.enter)?;
    // A sandbox lets a command write to the temp folder, and a file needs no extractor. A rule
    // that allows every command may still forbid a redirection.
    let note = PathBuf::from(stage.program.variable("tmp")).join(format!("place-{}", token(8)));
    let line = format!("pwd -P | tee {}", shell_line(&[note.display().to_string()])?);
    exchange::make(stage, Errand::Script(line))?;
    let mismatch =
        |problem| Halt::new(Cause::Mismatch, format!("under `[own_worktree]`, {problem}"));
    let place = fs::read_to_string(&note).map_err(|_| mismatch("a command did not run"))?;
    let place = PathBuf::from(place.trim_end_matches('\n'));
    let is_in_the_cell = stage.layout.writable().iter().any(|root| place.starts_with(root));
    if place == stage.layout.project() || !is_in_the_cell || !place.join(".git").exists() {
        return Err(mismatch("a command ran in no worktree"));
    }
    worktrees.current = Some(place);
    Ok(())
}

/// A command follows, for a runner that looks for changes only after one.
pub(super) fn leave_work(stage: &mut Stage, worktrees: &mut Worktrees, work: Unfinished) -> Story {
    let unentered = || Halt::new(Cause::Harness, "the story has no `enter-worktree` step");
    let worktree = worktrees.current.clone().ok_or_else(unentered)?;
    let piece = Piece::leave(&worktree, work)?;
    let found = piece.find(stage)?;
    stage.coordinator.record(&WorkLeft { piece: worktrees.pieces.len(), work, worktree, found });
    worktrees.pieces.push(piece);
    exchange::make(stage, Errand::Script(format!("touch {TRACKED}"))).map(drop)
}

pub(super) fn leave(stage: &mut Stage) -> Story {
    call(stage, |own| own.leave)
}

pub(super) fn look(stage: &Stage, Worktrees { pieces, lost, .. }: &mut Worktrees) -> Story {
    for (piece, left) in pieces.iter().enumerate() {
        if !lost.contains(&piece) {
            let found = left.find(stage)?;
            lost.extend(found.is_none().then_some(piece));
            stage.coordinator.record(&WorkSought { piece, found });
        }
    }
    Ok(())
}
