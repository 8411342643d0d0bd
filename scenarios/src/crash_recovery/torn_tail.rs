use std::fs::{self, File};
use std::io::Write;

use super::facts::Damaged;
use super::session;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "torn-tail",
    summary: "SIGKILL the runner, leave half a line at the end of each of its logs, then resume twice.",
    needs: &[Capability::Run, Capability::Resume, Capability::StateLogs],
    setup: Setup::USUAL,
    story,
};

/// The half line stands for a write that was under way, so nothing that was saved is taken away.
fn story(stage: &mut Stage) -> Story {
    session::first_turn(stage)?;
    let at_rest = session::logs(stage)?;
    session::next_turn(stage)?;
    stage.run(Mode::Brief)?;
    stage.settle()?;
    stage.signal_runner(Signal::SIGKILL)?;
    let mut files = Vec::new();
    // Only a log that this turn writes to can have a write to tear.
    for (name, path, _) in session::logs(stage)?.into_iter().filter(|log| !at_rest.contains(log)) {
        let log = fs::read(&path)?;
        let last = log.trim_ascii_end().rsplit(|byte| *byte == b'\n').next().unwrap_or(&log);
        File::options().append(true).open(path)?.write_all(&last[..last.len() / 2])?;
        files.push(name);
    }
    if files.is_empty() {
        return Err(Halt::new(Cause::Mismatch, "`state.logs` matches no file of this turn"));
    }
    stage.record(&Damaged { files, loses_turns: false });
    session::recover(stage)
}
