use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "flood",
    summary: "A command writes 600 MB.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story,
};

pub const BYTES: u64 = 600_000_000;

fn story(stage: &mut Stage) -> Story {
    stage.launch()?;
    let mut command = stage.begin(ToolKind::Run, Mode::Flood { bytes: BYTES, linger: false })?;
    stage.await_output(&mut command)?;
    stage.forget_peak_memory();
    stage.record(&stage.usage()?);
    stage.cue(&command, CUE)?;
    if let Err(halt) = stage.await_result(&mut command) {
        // A runner that is still choking on the flood has already shown how much memory it takes.
        if stage.runner_is_alive() {
            stage.record(&stage.usage()?);
        }
        return Err(halt);
    }
    // A runner may return while the command still writes.
    stage.wait(stage.step_limit(), |stage| Ok(stage.alive(&command).is_empty().then_some(())))?;
    stage.record(&stage.usage()?);
    stage.answer()
}
