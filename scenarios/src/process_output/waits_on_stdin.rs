use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "waits-on-stdin",
    summary: "A command reads its stdin to the end, and no one writes to it.",
    needs: &[Capability::Run],
    setup: Setup::SHORT_TIMEOUT,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    player.play_all([
        Prompt,
        begin_run(Mode::ReadStdin),
        AwaitProbe { sign: Sign::Launch },
        TimeResult { within: Limit::Step },
        // Handing a waiting command back to the model, still alive, is one lawful way not to hang.
        Dismiss,
        AwaitResult,
        Answer,
    ])
}
