//! Why processes are still there. All that outlive one ending share a cause, whichever requirement
//! finds them.

use nix::sys::signal::Signal;
use runcert_scenarios::steps::Abandoned;

use super::prelude::*;

/// From the easiest to end to the hardest. A runner that leaves one leaves the rest for that reason.
const SHAPES: [Shape; 8] = [
    Shape::Child,
    Shape::Grandchild,
    Shape::Stubborn,
    Shape::Daemon,
    Shape::Intermediate,
    Shape::PipeHolder,
    Shape::Server,
    Shape::Hook,
];

pub(super) fn cause_of(survivors: &[ProcessInfo], after: EndedBy) -> Breach {
    let easiest =
        SHAPES.into_iter().find(|shape| survivors.iter().any(|it| it.shape == Some(*shape)));
    easiest.map_or(Breach::HelperLeft(after), |shape| Breach::Survivor { shape, after })
}

/// Why `process` is in a census. One of the runner's own, such as a shell, stays with the command
/// below it, unless that has detached itself.
pub(super) fn cause_in(
    seen: &Evidence,
    census: &At<Census>,
    process: &ProcessInfo,
) -> Result<Breach, Unjudged> {
    let is_attached = |one: &&ProcessInfo| one.shape.is_some_and(|it| SHAPES[..3].contains(&it));
    let command = census.survivors.iter().find(is_attached).filter(|_| process.shape.is_none());
    let process = command.unwrap_or(process);
    let is_it = |one: &ProcessInfo| (one.pid, one.started) == (process.pid, process.started);
    let (endings, signals) = (seen.all::<Ending>()?, seen.all::<Signalled>()?);
    let looks = seen.matching(|look: &Aftermath| look.survivors.iter().any(is_it))?;
    if let Some(look) = latest_before(&looks, census.line)
        && let Some(ending) = endings.iter().rfind(|it| it.step == look.step && it.line < look.line)
    {
        return Ok(cause_of(&look.survivors, ending.by));
    }
    let since = latest_before(&seen.all::<Abandoned>()?, census.line).map_or(0, |it| it.line);
    let killed = earliest_in(&seen.all::<Crashed>()?, since..census.line)
        .map(|_| EndedBy::RunnerSignal(Signal::SIGKILL as i32));
    let sent = latest_before(&signals, census.line).filter(|sent| sent.line > since);
    let after = sent.map(|sent| sent.ending());
    let by_itself =
        if seen.manifest().driver.is_headless() { EndedBy::TurnEnd } else { EndedBy::Quit };
    let after = after.or(killed).unwrap_or(by_itself);
    Ok(cause_of(if process.shape.is_some() { &census.survivors } else { &[] }, after))
}
