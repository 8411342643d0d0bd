use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "flood",
    summary: "A command writes 600 MB.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

pub const BYTES: u64 = 600_000_000;

fn story(player: &mut Player) -> Story {
    let flood = begin_run(Mode::Flood { bytes: BYTES, linger: false });
    player.play_all([
        Prompt,
        QUIET_SUCCESS,
        flood,
        AwaitProbe { sign: Sign::Output },
        ForgetPeakMemory,
        Measure,
        Cue,
    ])?;
    if let Err(halt) = player.play(AwaitResult) {
        // A runner that is still choking on the flood has already shown how much memory it takes.
        return player.play(Measure).and(Err(halt));
    }
    // A runner may return while the command still writes.
    player.play_all([AwaitProbe { sign: Sign::Gone }, Measure, Answer])
}
