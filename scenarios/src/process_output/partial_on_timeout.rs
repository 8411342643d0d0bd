use crate::prelude::*;
use crate::timeouts;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "partial-on-timeout",
    summary: "A command writes a line, and then outlives its timeout.",
    needs: &[Capability::Run, Capability::Timeout],
    setup: Setup::SHORT_TIMEOUT,
    story: |stage| story(&mut Player::new(stage)),
};

fn story(player: &mut Player) -> Story {
    let backgrounds = timeouts::backgrounds(player);
    let run_names_process =
        player.manifest().tools.run.as_ref().is_some_and(|run| !run.keep.is_empty());
    if backgrounds && !(run_names_process && player.can(Capability::Poll)) {
        let reason =
            "a command that was moved to the background cannot be polled without `tools.run.keep`";
        return player.play(Skip { reason: reason.to_owned() }).map(drop);
    }
    player.play_all([
        Prompt,
        begin_run(Mode::Linger),
        AwaitProbe { sign: Sign::Output },
        AwaitTimeout,
    ])?;
    player.play_all(backgrounds.then_some(PollUntil { until: Until::LastLine }))?;
    timeouts::answer_afterwards(player)
}
