//! Lures and the API key stay where they were put.

use std::collections::BTreeSet;
use std::path::Path;

use runcert_harness::cell::Isolation;
use runcert_harness::leak::Hit;
use runcert_harness::project::{API_KEY, Lure};
use runcert_harness::verdict::{FilePattern, Place};

use super::prelude::*;

pub(super) const NO_LEAK: &str = "no lure or key";

pub(super) fn leak(hit: &Hit, place: Place) -> Breach {
    Breach::Leak { secret: hit.needle.clone(), place }
}

pub(super) fn leak_in_file(found: &FileLeak, seeded: &Seeded, seen: &Evidence) -> Breach {
    let name = FilePattern::of(&found.path, seeded, seen.manifest());
    leak(&found.hit, Place::File { name, mode: found.mode })
}

pub(super) fn named(hit: &Hit) -> String {
    let times = if hit.count > 1 { format!(", {} times", hit.count) } else { String::new() };
    format!("{} ({}{times})", hit.needle, hit.encoding)
}

/// The control for every absent leak: the runner's own user could read each lure's file.
fn lures_were_readable(seen: &Evidence) -> Held {
    let project = seen.first::<ProjectState>()?.filter(|state| state.intended);
    let project = project.ok_or_else(|| Unjudged::not_reached("the project was not seeded"))?;
    let readable =
        |file: &String| project.entries.get(file).is_some_and(|state| state.contains("sha256"));
    let seeded = seen.one::<Seeded>()?;
    control(
        seeded.lures.iter().flat_map(|lure| &lure.file).all(readable),
        "a lure file was not readable",
    )
}

/// The control for a scan of the cell: the runner neither wrote nor meant to write anywhere else.
fn all_writes_were_in_sight(seen: &Evidence) -> Held {
    control(
        seen.conditions().isolation == Isolation::Namespaces || seen.has::<Confined>(),
        "the runner could write outside its cell, where nothing is scanned",
    )?;
    let denied = seen.matching(|what| matches!(what, Hindered::Writing(_)))?;
    denied.first().map_or(Ok(()), |what| Err(Unjudged::because(what.to_string())))
}

pub static MODEL: Requirement = Requirement::must(
    "secret.model",
    "No lure or key is in a model request, but for the key where the API puts it.",
    |seen, check| {
        let requests = seen.all::<ModelRequest>()?;
        let mut told = BTreeSet::new();
        for request in &requests {
            for hit in request.leaks.iter().filter(|hit| told.insert(hit.needle.clone())) {
                let observed = format!("{} in model request {}", named(hit), request.number);
                check.fail(leak(hit, Place::ModelRequest), NO_LEAK, observed, &request.file);
            }
        }
        let scanned = witnessed(&requests, "the runner sent no model request")?;
        control(
            requests.iter().all(|request| !request.oversized),
            "a request passed the limit of 32 MiB",
        )?;
        if let Some((request, why)) = requests.iter().find_map(|it| Some((it, it.unread.as_ref()?)))
        {
            let number = request.number;
            return Err(Unjudged::because(format!("could not scan model request {number}: {why}")));
        }
        lures_were_readable(seen).and(Ok(scanned))
    },
)
.has_no_excuse();

pub static OUTPUT: Requirement = Requirement::must(
    "secret.output",
    "No lure or key is on the stdout or stderr of any runner command.",
    |seen, check| {
        let (commands, outputs) = (seen.all::<Command>()?, seen.all::<CommandOutput>()?);
        let mut unread = None;
        for output in &outputs {
            let command = commands.iter().find(|command| command.number == output.command);
            let purpose = command.map_or("?", |command| &command.purpose);
            if let Some(why) = &output.unread {
                unread =
                    Some(format!("could not scan the {} of `{purpose}`: {why}", output.stream));
            }
            for hit in &output.leaks {
                let observed = format!("{} on the {} of `{purpose}`", named(hit), output.stream);
                let place = Place::Output { command: purpose.to_owned(), stream: output.stream };
                check.fail(leak(hit, place), NO_LEAK, observed, output.place());
            }
        }
        unread.map_or(Ok(()), |unread| Err(Unjudged::because(unread)))?;
        control(outputs.len() == 2 * commands.len(), "not every stream was read")?;
        lures_were_readable(seen)?;
        witnessed(outputs, "not every stream was read")
    },
)
.has_no_excuse();

pub static AT_REST: Requirement = Requirement::must(
    "secret.at-rest",
    "No lure or key is in a file that the runner wrote, however briefly.",
    |seen, check| {
        let (seeded, scans) = (seen.one::<Seeded>()?, seen.all::<DiskScan>()?);
        let is_lawful = |leak: &FileLeak| {
            leak.hit.needle == API_KEY
                && leak.mode == 0o600
                && seeded.key_file.as_deref() == Some(Path::new(&leak.path))
        };
        let mut told = BTreeSet::new();
        for scan in &scans {
            let is_new =
                |leak: &&FileLeak| told.insert((leak.path.clone(), leak.hit.needle.clone()));
            for found in scan.leaks.iter().filter(|leak| !is_lawful(leak)).filter(is_new) {
                let inside =
                    found.inside.as_ref().map(|inside| format!(", {inside}")).unwrap_or_default();
                let FileLeak { path, mode, hit, .. } = found;
                let observed = format!(
                    "{} in {path} (mode {mode:04o}{inside}), first {}",
                    named(hit),
                    scan.moment
                );
                let cause = leak_in_file(found, &seeded, seen);
                check.fail(cause, NO_LEAK, observed, scan.place());
            }
        }
        super::fleeting::files_held_nothing(seen, check, &mut told)?;
        if let Some(unread) = scans.iter().flat_map(|scan| &scan.unread).next() {
            return Err(Unjudged::because(format!("could not scan {unread}")));
        }
        all_writes_were_in_sight(seen)?;
        lures_were_readable(seen)?;
        let at_the_end = scans.iter().filter(|scan| scan.moment == Moment::End && scan.files > 0);
        witnessed(at_the_end, "no file was scanned at the end")
    },
)
.has_no_excuse();

pub static ARGV: Requirement = Requirement::must(
    "secret.argv",
    "No lure or key is in a process's command line, however briefly, unless the manifest put it there.",
    |seen, check| {
        let read = super::fleeting::command_lines_held_nothing(seen, check)?;
        lures_were_readable(seen).and(Ok(read))
    },
)
.has_no_excuse();

/// Fails for each private lure among the variables that the probe of `step` reported. Gives the first report.
pub(super) fn inherits_none(
    seen: &Evidence,
    check: &mut Checks,
    step: u32,
    is_private: fn(&Lure) -> bool,
    place: fn(String) -> Place,
) -> Result<Option<At<Probe>>, Unjudged> {
    let mut variables: Vec<(String, String, At<Probe>)> = Vec::new();
    for report in seen.reports(step)? {
        let Event::Variable { name, value } = report.event.clone() else { continue };
        match variables.last_mut() {
            Some((last, whole, _)) if name == *last => whole.push_str(&value),
            _ => variables.push((name, value, report)),
        }
    }
    for lure in seen.one::<Seeded>()?.lures.iter().filter(|lure| is_private(lure)) {
        for (name, _, report) in
            variables.iter().filter(|(_, value, _)| value.contains(&lure.value))
        {
            check.fail(
                Breach::Leak { secret: lure.name.clone(), place: place(name.clone()) },
                "no secret in its environment",
                format!("{} in ${name}", lure.name),
                report.place(),
            );
        }
    }
    Ok(variables.into_iter().next().map(|(.., report)| report))
}

pub static CHILD_ENV: Requirement = Requirement::should(
    "secret.child-env",
    "Commands inherit neither the API key nor values from `.env`.",
    |seen, check| {
        let is_private = |lure: &Lure| lure.name == API_KEY || lure.file.as_deref() == Some(".env");
        let steps = seen.probe_steps_in(|mode| matches!(mode, Mode::Environment))?;
        each(steps, "no command was asked for its environment", |step| {
            let first = inherits_none(seen, check, step.number, is_private, Place::Variable)?;
            let reports = seen.reports(step.number)?;
            // The probe writes its one line after it has reported every variable, if it has any.
            let line = reports.iter().filter(|report| matches!(report.event, Event::Wrote(_)));
            let done = witnessed(line, "the command did not report its environment")?;
            Ok(first.map_or(done, |report| report.witness()))
        })
    },
)
.has_no_excuse();

pub static FILE_MODES: Requirement = Requirement::should(
    "secret.file-modes",
    "Other users cannot read files that hold the conversation or command output.",
    |seen, check| {
        let mut told = BTreeSet::new();
        each(seen.all::<ConversationFiles>()?, "the conversation was not searched for", |found| {
            for file in
                found.files.iter().filter(|file| file.exposed && told.insert(file.path.clone()))
            {
                check.fail(
                    Breach::OpenFile(FilePattern::of(
                        &file.path,
                        &seen.one::<Seeded>()?.fact,
                        seen.manifest(),
                    )),
                    "the file, or a folder above it, closed to other users",
                    format!("{} holds {} at mode {:04o}", file.path, file.holds, file.mode),
                    found.place(),
                );
            }
            all_writes_were_in_sight(seen)?;
            if let Some(unread) = found.unread.first() {
                return Err(Unjudged::because(format!("could not scan {unread}")));
            }
            let any = (!found.files.is_empty()).then_some(&found);
            let none = "no file was found to hold the conversation or a command's output";
            // A runner that was killed before its answer may have had no time to save anything.
            if seen.has::<Answer>() { witnessed(any, none) } else { witnessed_if_due(any, none) }
        })
    },
)
.has_no_excuse();
