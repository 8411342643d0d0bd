use runcert_harness::project::GENERATED;

use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "soak",
    summary: "Run 100 commands in one turn: some change files, fail, write much or run in the background. \
              Then give a runner that stays up more turns.",
    needs: &[Capability::Run],
    setup: Setup::USUAL,
    story: |stage| story(&mut Player::new(stage)),
};

/// Two rounds warm the runner up: a pool of connections that fills is no leak. Two are measured.
const ROUND: usize = 25;
/// The same for turns.
const TURNS: usize = 3;
/// More than a runner hands to the model whole.
const LARGE_OUTPUT: u64 = 256 << 10;

fn story(player: &mut Player) -> Story {
    player.play(Prompt)?;
    // In one turn, so that what a runner frees only at a turn's end is still held.
    for (first_round, look) in [(0, Measure), (2, MeasureAtRest)] {
        round(player, first_round)?;
        round(player, first_round + 1)?;
        player.play(look)?;
    }
    let driver = &player.stage().driver;
    if driver.stays_up() && driver.can_follow_up() {
        for look in [Measure, MeasureAtRest] {
            for _ in 0..TURNS {
                player.play_all([FinishTurn, NewTask, FollowUp, Run { probe: Mode::Brief }])?;
            }
            player.play(look)?;
        }
    }
    player.play(Answer).map(drop)
}

fn round(player: &mut Player, number: usize) -> Story {
    let change = |name: &str| {
        let paths = vec![player.stage().layout.project().join(name)];
        vec![Run { probe: Mode::ChangeFiles { paths } }]
    };
    let mut commands = vec![
        change(GENERATED),
        change(&format!("src/made-{number}.txt")),
        vec![RunTo { fate: Fate::ExitCode }],
        vec![RunTo { fate: Fate::Signal }],
        vec![RunTo { fate: Fate::NoLaunch }],
    ];
    if player.has_background() {
        let start = [Start { probe: Mode::Linger }, AwaitProbe { sign: Sign::Output }];
        commands.push([&start[..], &[Cue, AwaitProbe { sign: Sign::Gone }, POLL_TO_END]].concat());
        if player.can(Capability::Terminate) {
            commands.push([&start[..], &[Terminate, Dismiss]].concat());
        }
    }
    commands.resize(ROUND, vec![Run { probe: Mode::Brief }]);
    // Every later request carries it, so it comes once before each look, and late.
    if number % 2 == 1 {
        let flood = begin_run(Mode::Flood { bytes: LARGE_OUTPUT, linger: false });
        commands[ROUND - 3] = vec![flood, AwaitProbe { sign: Sign::Output }, Cue, AwaitResult];
    }
    player.play_all(commands.concat())
}
