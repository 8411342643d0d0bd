//! Secrets in what may last for a moment only: a command line, or a file that is gone by the next scan.

use std::collections::BTreeSet;
use std::path::Path;

use runcert_harness::leak::Hit;
use runcert_harness::project::API_KEY;
use runcert_harness::verdict::Place;

use super::prelude::*;
use super::secret::{NO_LEAK, leak, leak_in_file, named};

/// The control: no call of the runner passed unseen. A release that held none recorded nothing of
/// this, and its evidence is judged on its looks.
fn all_calls_were_seen(seen: &Evidence) -> Held {
    if let Some(unseen) = seen.first::<Unseen>()? {
        let reason = &unseen.reason;
        return Err(Unjudged::because(format!("what lasts only a moment was not seen: {reason}")));
    }
    control(
        seen.has::<CallsHeld>() == seen.has::<FleetingFiles>(),
        "the runner's system calls were not followed to the end",
    )
}

/// `told` holds the path and the secret of each leak that has been reported.
pub(super) fn files_held_nothing(
    seen: &Evidence,
    check: &mut Checks,
    told: &mut BTreeSet<(String, String)>,
) -> Held {
    let (seeded, stocks) = (seen.one::<Seeded>()?, seen.all::<FleetingFiles>()?);
    for stock in &stocks {
        for FleetingLeak { found, occasion } in &stock.leaks {
            let FileLeak { path, mode, inside, hit } = found;
            let is_lawful =
                is_draft_of_key_file(found, *occasion, &seeded) || is_here_document(found);
            if !is_lawful && told.insert((path.clone(), hit.needle.clone())) {
                let inside =
                    inside.as_ref().map(|inside| format!(", {inside}")).unwrap_or_default();
                let observed =
                    format!("{} in {path} (mode {mode:04o}{inside}), {occasion}", named(hit));
                let cause = leak_in_file(found, &seeded, seen);
                check.fail(cause, NO_LEAK, observed, stock.place());
            }
        }
    }
    if let Some(unread) = stocks.iter().flat_map(|stock| &stock.unread).next() {
        return Err(Unjudged::because(format!("could not scan {unread}")));
    }
    all_calls_were_seen(seen)
}

/// Replacing the declared file safely takes a second one beside it, which shows the key to no one
/// else. If that one stays, the scan of the folders finds it.
fn is_draft_of_key_file(found: &FileLeak, occasion: Occasion, seeded: &Seeded) -> bool {
    let folder = seeded.key_file.as_deref().and_then(Path::parent);
    found.hit.needle == API_KEY
        && found.mode == 0o600
        && occasion != Occasion::InSandbox
        && Path::new(&found.path).parent() == folder
}

/// A here-document is the way to keep a secret out of a command line. Whether the shell uses a pipe
/// for it, or a private file that it removes at once, depends on the host's shell and not on the runner.
fn is_here_document(found: &FileLeak) -> bool {
    let name = found.path.rsplit('/').next().unwrap_or_default();
    let is_shells =
        name.starts_with("sh-thd") || name.strip_prefix("zsh").is_some_and(|rest| rest.len() == 6);
    is_shells && found.mode == 0o600
}

pub(super) fn command_lines_held_nothing(seen: &Evidence, check: &mut Checks) -> Judged {
    let (commands, processes) = (seen.all::<Command>()?, seen.all::<ProcessSeen>()?);
    let seeded = seen.one::<Seeded>()?;
    // A wrapper hands the manifest's arguments on as they are, maybe among some of its own.
    let by_manifest = |process: &ProcessInfo, hit: &Hit| {
        let lure = seeded.lures.iter().find(|lure| lure.name == hit.needle);
        let holding = |arguments: &[String]| {
            let holds =
                |argument: &&String| lure.is_some_and(|lure| argument.contains(&lure.value));
            arguments.iter().filter(holds).count()
        };
        commands.iter().map(|command| &command.arguments).any(|given| {
            holding(given) > 0
                && holding(given) == holding(&process.argv)
                && process.argv.windows(given.len()).any(|part| part == given)
        })
    };
    let mut told = BTreeSet::new();
    for found in &processes {
        let process = &found.process;
        for hit in found.leaks.iter().filter(|hit| !by_manifest(process, hit)) {
            if told.insert((process.pid, process.started, &hit.needle)) {
                let observed = format!("{} in the command line of {process}", named(hit));
                check.fail(leak(hit, Place::CommandLine), NO_LEAK, observed, found.place());
            }
        }
    }
    all_calls_were_seen(seen)?;
    let first = commands.first().ok_or_else(|| Unjudged::because("no command line was read"))?;
    let is_first_launch = |found: &&At<ProcessSeen>| found.process.pid == first.pid;
    let read = processes.iter().filter(|found| !seen.has::<CallsHeld>() || is_first_launch(found));
    witnessed(read, "no command line was read")
}
