//! A play may hold several recoveries. Each is judged as if it had followed its crash at once, and
//! nothing else had happened.

use runcert_harness::evidence::facts::{
    Command, CommandOutput, Finished, Halt, Hindered, Interrupted, OutOfReach, PowerCut,
    PowerWasCut, Probe, RecoveryOver, Rewound, Skipped, Spoiled, StateChange, StateKept, Trouble,
    Unseen,
};
use runcert_harness::evidence::{At, Evidence, Fact};
use runcert_harness::trace::Point;

/// What is recorded once, and bears on the whole play.
const OF_THE_CELL: [&str; 8] = [
    Finished::KIND,
    Hindered::KIND,
    Interrupted::KIND,
    OutOfReach::KIND,
    Skipped::KIND,
    Spoiled::KIND,
    Trouble::KIND,
    Unseen::KIND,
];

/// A kill, unless the power is cut.
pub type Crash = (Point, Option<PowerCut>);

pub struct Recovery {
    /// All leave the same state. The evidence is that of the last, which owes the most.
    pub crashes: Vec<Crash>,
    pub seen: Evidence,
}

impl Recovery {
    pub fn follows_a_power_cut(&self) -> bool {
        self.crashes[0].1.is_some()
    }
}

/// One that follows both kills and power cuts is listed for each of the two.
pub fn recoveries(play: &Evidence) -> Vec<Recovery> {
    let (states, ends) = (
        play.all::<StateKept>().unwrap_or_default(),
        play.all::<RecoveryOver>().unwrap_or_default(),
    );
    let (commands, outputs) = (
        play.all::<Command>().unwrap_or_default(),
        play.all::<CommandOutput>().unwrap_or_default(),
    );
    let (last_end, mut all) = (ends.last().map_or(usize::MAX, |end| end.line), Vec::new());
    for start in play.all::<Rewound>().unwrap_or_default() {
        let end =
            ends.iter().map(|end| end.line).find(|end| *end > start.line).unwrap_or(usize::MAX);
        let (cuts, kills): (Vec<_>, _) =
            start.crashes.iter().cloned().partition(|it| it.1.is_some());
        for crashes in [kills, cuts] {
            let Some((point, cut)) = crashes.last() else { continue };
            let kept = states.iter().find(|kept| kept.point == *point).map_or(0, |kept| kept.line);
            let is_own = |line: usize| line <= kept || (start.line..end).contains(&line);
            // What a launch has printed is recorded when it ends, which may be after the point.
            let is_of_own_launch = |output: &&At<CommandOutput>| {
                commands
                    .iter()
                    .any(|command| command.number == output.command && is_own(command.line))
            };
            let printed = Vec::from_iter(outputs.iter().filter(is_of_own_launch).map(|it| it.line));
            let seen = play.part(|line, kind| match kind {
                CommandOutput::KIND => printed.contains(&line),
                StateChange::KIND => false,
                PowerWasCut::KIND if cut.is_none() => false,
                _ if is_own(line) => true,
                // The bystander is sent home after the last recovery.
                Probe::KIND | Halt::KIND => line > last_end,
                _ => OF_THE_CELL.contains(&kind),
            });
            all.push(Recovery { crashes, seen });
        }
    }
    all
}
