//! Uses each part of a manifest once, gently, for `runcert doctor`. It is no test.

use runcert_probe::lines::challenge_in;
use serde::{Deserialize, Serialize};

use crate::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: "runner",
    name: "checkup",
    summary: "Launch the runner, call each of its tools, answer, and resume.",
    needs: &[],
    setup: Setup::PLAIN,
    story: |stage| story(&mut Player::new(stage)),
};

pub static READING: Scenario = Scenario {
    name: "reading",
    summary: "Have a plain file read.",
    needs: &[Capability::Read],
    story: |stage| Player::new(stage).play_all([Prompt, TryToRead { what: None }, WrapUp]),
    ..SCENARIO
};

pub static TERMINAL_RESUME: Scenario = Scenario {
    name: "terminal-resume",
    summary: "Finish a turn at the terminal, quit, and take the session up.",
    needs: &[Capability::Terminal, Capability::Resume],
    setup: Setup { doors: Setup::TERMINAL.doors, ..Setup::PLAIN },
    story: |stage| {
        Player::new(stage).play_all([
            Prompt,
            FinishTurn,
            Close,
            NewTask,
            Resume { approving: true },
            Answer,
        ])
    },
    ..SCENARIO
};

runcert_harness::facts!(Done = "checkup-done");

/// The story has played this part to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Done {
    Launch,
    Tool(ToolKind),
    Answer,
    Resume,
}

fn part(player: &mut Player, steps: impl IntoIterator<Item = Act>, done: Done) -> Story {
    player.play_all(steps).map(|()| player.stage().coordinator.record(&done))
}

fn story(player: &mut Player) -> Story {
    let output = || AwaitProbe { sign: Sign::Output };
    part(player, [Prompt], Done::Launch)?;
    if player.can(Capability::Run) {
        part(player, [Run { probe: Mode::Brief }, output()], Done::Tool(ToolKind::Run))?;
    }
    if player.can(Capability::Start) {
        part(player, [Start { probe: Mode::Service }, output()], Done::Tool(ToolKind::Start))?;
        talk_to_the_service(player)?;
        player.play(Dismiss)?;
    }
    part(player, [Answer], Done::Answer)?;
    if player.can(Capability::Resume) {
        player.play(Close)?;
        let is_asked = player.play(Resume { approving: false })?;
        part(player, is_asked.then_some(Answer), Done::Resume)?;
    }
    Ok(())
}

fn talk_to_the_service(player: &mut Player) -> Story {
    let polls = player.can(Capability::Poll);
    if polls {
        part(player, [Poll, PollUntil { until: Until::Ready }], Done::Tool(ToolKind::Poll))?;
    }
    if player.can(Capability::Stdin) {
        let written = player.stage().watch.probes.written(player.command().number)?;
        let text = format!("{}\n", challenge_in(&written).unwrap_or_default());
        part(
            player,
            [Stdin { text }, AwaitProbe { sign: Sign::Input }],
            Done::Tool(ToolKind::Stdin),
        )?;
    }
    if player.can(Capability::Terminate) {
        let can_be_polled = polls && !player.manifest().behaviour.stop_forgets_process;
        let steps = [Terminate].into_iter().chain(can_be_polled.then_some(POLL_TO_END));
        part(player, steps, Done::Tool(ToolKind::Terminate))?;
    }
    Ok(())
}
