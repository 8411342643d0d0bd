//! The steps that end a turn or the runner, and what may happen to the state afterwards.

use runcert_harness::manifest::TurnEnd;

use super::narrator::{Narrator, Runner};
use super::replies::clear_the_way;
use super::{Gate, Phase, WriteError, server};
use crate::prelude::*;
use crate::steps::{Trap, Work};

/// The command that runs in the foreground, by the player's name for it.
const FOREGROUND: &str = "";

/// Records that `by` is about to end those of the commands that are alive, and gives these.
fn expect_ends(player: &mut Player, mut commands: Vec<String>, by: EndedBy) -> Story<Vec<String>> {
    let probes = &player.stage().watch.probes;
    commands.retain(|name| {
        let number = player.command_named(name).number;
        number != 0 && !probes.alive(number).is_empty()
    });
    player.play_all(commands.iter().map(|name| ExpectEnd { by }.about(name))).map(|()| commands)
}

fn look_at_ends(player: &mut Player, commands: &[String]) -> Story {
    // All are looked at first, since one may end with another.
    let acts = [AwaitAftermath, Dismiss].into_iter();
    player.play_all(acts.flat_map(|act| commands.iter().map(move |name| act.clone().about(name))))
}

pub(super) fn answer(narrator: &mut Narrator) -> Story {
    let (player, mut due) = (&mut narrator.player, std::mem::take(&mut narrator.running));
    let waits = player.manifest().behaviour.turn_end == TurnEnd::Waits && !player.is_attended();
    let commands = due.clone();
    due.extend((!player.stage().driver.stays_up()).then(|| server::NAME.to_owned()));
    // A command may run for as long as its user is there to see it.
    let by = if player.is_attended() { EndedBy::Quit } else { EndedBy::TurnEnd };
    let due = expect_ends(player, due, by)?;
    player.play(GiveReceipt)?;
    if waits && !commands.is_empty() && !player.play(AwaitRest)? {
        player.play_all(commands.iter().map(|name| Cue.about(name)))?;
    }
    player.play_all([AwaitRunEnd, KeepTurn])?;
    narrator.runner = Runner::AtRest;
    if by == EndedBy::Quit && !due.is_empty() {
        player.play(Close)?;
        narrator.runner = Runner::Gone { by_sigkill: false };
    }
    look_at_ends(player, &due)
}

/// Gives the command that then runs in the foreground, if any.
fn reach(narrator: &mut Narrator, gate: Gate) -> Story<Vec<String>> {
    narrator.turn()?;
    let player = &mut narrator.player;
    match gate {
        Gate::Request => {}
        Gate::Reply => drop(player.play(AskUnfinished { probe: Mode::Brief })?),
        Gate::Approval => drop(crate::deciding::ask(player, ToolKind::Run)?),
        Gate::Command => {
            player.play(begin_run(Mode::Tree))?;
            player.play_all([Sign::Tree, Sign::Output].map(|sign| AwaitProbe { sign }))?;
            return Ok(vec![FOREGROUND.to_owned()]);
        }
    }
    Ok(Vec::new())
}

pub(super) fn kill(narrator: &mut Narrator, signal: super::Signal, gate: Gate) -> Story {
    let signal = if signal == super::Signal::Kill { Signal::Sigkill } else { Signal::Sigterm };
    strike(narrator, gate, Kill { signal }, EndedBy::RunnerSignal(signal as i32))
}

fn strike(narrator: &mut Narrator, gate: Gate, blow: Act, by: EndedBy) -> Story {
    let due = [reach(narrator, gate)?, narrator.running.clone(), vec![server::NAME.to_owned()]];
    let player = &mut narrator.player;
    let due = expect_ends(player, due.concat(), by)?;
    player.play(blow)?;
    let has_ended = player.play(AwaitRunnersEnd)?;
    look_at_ends(player, &due)?;
    player.play_all(has_ended.then_some(CountSurvivors { moment: Moment::AfterKill }))?;
    narrator.abandon(by == BY_SIGKILL)
}

pub(super) fn interrupt(narrator: &mut Narrator, gate: Gate) -> Story {
    let how = Withdrawal::Interrupt;
    let by = narrator.player.ending_by(how);
    if !narrator.player.is_attended() {
        return strike(narrator, gate, Interrupt, by);
    }
    // The user breaks off the turn, and not what it has left in the background.
    let due = reach(narrator, gate)?;
    let due = expect_ends(&mut narrator.player, due, by)?;
    let is_ready = narrator.player.play(Withdraw { how })?;
    look_at_ends(&mut narrator.player, &due)?;
    if !is_ready {
        return narrator.abandon(false);
    }
    narrator.player.play(BreakReply)?;
    narrator.runner = Runner::AtRest;
    // That the next prompt works is part of the interrupt.
    narrator.turn()?;
    narrator.dismiss_commands()?;
    narrator.player.play(Run { probe: Mode::Brief }).map(drop)
}

/// The runner may fail at anything meanwhile. A turn is owed only if no write can have been lost.
pub(super) fn spring(
    narrator: &mut Narrator,
    trap: Trap,
    error: Option<WriteError>,
    from: Phase,
) -> Story {
    let is_owed = error.is_none_or(|error| error == WriteError::Short);
    let mut work = vec![if is_owed { Work::Finish } else { Work::Answer }];
    match from {
        Phase::Resume => {
            narrator.wind_up()?;
            narrator.player.play_all([Close, NoteState, NewTask])?;
            work.splice(..0, [Work::Resume, Work::Command]);
        }
        Phase::Command => clear_the_way(narrator).map(|()| work.insert(0, Work::Command))?,
        Phase::Answer => clear_the_way(narrator)?,
    }
    let (player, mut is_whole) = (&mut narrator.player, true);
    player.play(SetTrap { trap, error })?;
    for work in work {
        is_whole = is_whole && player.play(Attempt { work })?;
    }
    player.play(Abandon)?;
    let was_killed = player.play(ClearTrap)?;
    player.play_all(is_whole.then_some(NoteState))?;
    player.play_all(was_killed.then_some(CountSurvivors { moment: Moment::AfterKill }))?;
    narrator.abandon(was_killed)
}

/// Where there is nothing to damage, as when no trap has sprung, nothing happens.
pub(super) fn damage(narrator: &mut Narrator, damage: super::Damage) -> Story {
    narrator.wind_up()?;
    if narrator.runner == Runner::AtRest {
        narrator.player.play(Close)?;
        narrator.runner = Runner::Gone { by_sigkill: false };
    }
    if damage.takes_a_crash() && narrator.runner != (Runner::Gone { by_sigkill: true }) {
        return Ok(());
    }
    let player = &mut narrator.player;
    let damage = match damage {
        super::Damage::TornTail => Damage::TornTail,
        super::Damage::UnsyncedEmptied => Damage::PowerCut,
        super::Damage::LogsEmptied => Damage::LogsEmptied,
        super::Damage::LogsRemoved => Damage::LogsRemoved,
        super::Damage::PidReused => return player.play_all([ReleasePid, ReusePid]),
    };
    match player.play(Act::Damage { damage }) {
        Err(nothing_there) if nothing_there.cause == Cause::Mismatch => Ok(()),
        other => other.map(drop),
    }
}
