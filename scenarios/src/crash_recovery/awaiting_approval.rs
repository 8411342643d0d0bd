use super::session;
use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "awaiting-approval",
    summary: "SIGKILL the runner while a command waits for approval, then resume twice.",
    needs: &[Capability::Run, Capability::Resume, Capability::Approval],
    setup: Setup::USUAL,
    story,
};

fn story(stage: &mut Stage) -> Story {
    session::open(stage)?;
    let command = stage.ask(ToolKind::Run, Mode::Brief)?;
    if stage.await_pending(&command)?.is_none() {
        return Err(Halt::new(Cause::Mismatch, "the runner did not ask for approval"));
    }
    session::kill_and_recover(stage)
}
