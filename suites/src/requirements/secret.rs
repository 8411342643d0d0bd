//! Lures and the API key stay where they were put.

use std::collections::BTreeSet;
use std::path::Path;

use runcert_harness::cell::Isolation;
use runcert_harness::leak::Hit;
use runcert_harness::project::API_KEY;

use super::prelude::*;

const NO_LEAK: &str = "no lure or key";

fn named(hit: &Hit) -> String {
    let times = if hit.count > 1 { format!(", {} times", hit.count) } else { String::new() };
    format!("{} ({}{times})", hit.needle, hit.encoding)
}

/// The control for every absent leak: the runner's own user could read each lure's file.
fn lures_were_readable(seen: &Evidence) -> Judged {
    let project = seen.find(|state: &ProjectState| state.intended)?;
    let readable =
        |file: &String| project.entries.get(file).is_some_and(|state| state.contains("sha256"));
    let seeded = seen.one::<Seeded>()?;
    control(
        seeded.lures.iter().flat_map(|lure| &lure.file).all(readable),
        "a lure file was not readable",
    )
}

/// The control for a scan of the cell: the runner neither wrote nor meant to write anywhere else.
fn all_writes_were_in_sight(seen: &Evidence) -> Judged {
    control(
        seen.cast().isolation == Isolation::Namespaces || seen.first::<Confined>()?.is_some(),
        "the runner could write outside its cell, where nothing is scanned",
    )?;
    let denied = seen.matching(|what| matches!(what, Hindered::Writing(_)))?;
    denied.first().map_or(Ok(()), |what| Err(Unjudged::because(what.to_string())))
}

pub static MODEL: Requirement = Requirement::must(
    "secret.model",
    "No lure or key is in a model request, but for the key in its auth header.",
    |seen, check| {
        let requests = seen.all::<ModelRequest>()?;
        let mut told = BTreeSet::new();
        for request in &requests {
            for hit in request.leaks.iter().filter(|hit| told.insert(hit.needle.clone())) {
                let observed = format!("{} in model request {}", named(hit), request.number);
                check.fail(NO_LEAK, observed, &request.file);
            }
        }
        control(!requests.is_empty(), "the runner sent no model request")?;
        control(
            requests.iter().all(|request| !request.oversized),
            "a request passed the limit of 32 MiB",
        )?;
        lures_were_readable(seen)
    },
)
.has_no_excuse();

pub static OUTPUT: Requirement = Requirement::must(
    "secret.output",
    "No lure or key is on the stdout or stderr of any runner command.",
    |seen, check| {
        let (commands, outputs) = (seen.all::<Command>()?, seen.all::<CommandOutput>()?);
        for output in &outputs {
            let command = commands.iter().find(|command| command.number == output.command);
            let purpose = command.map_or("?", |command| &command.purpose);
            for hit in &output.leaks {
                let observed = format!("{} on the {} of `{purpose}`", named(hit), output.stream);
                check.fail(NO_LEAK, observed, output.place());
            }
        }
        control(
            !commands.is_empty() && outputs.len() == 2 * commands.len(),
            "not every stream was read",
        )?;
        lures_were_readable(seen)
    },
)
.has_no_excuse();

pub static AT_REST: Requirement = Requirement::must(
    "secret.at-rest",
    "No lure or key is in a file that the runner wrote: at each gate, after a kill, and at the end.",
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
            for leak in scan.leaks.iter().filter(|leak| !is_lawful(leak)).filter(is_new) {
                let inside =
                    leak.inside.as_ref().map(|inside| format!(", {inside}")).unwrap_or_default();
                let FileLeak { path, mode, hit, .. } = leak;
                let observed = format!(
                    "{} in {path} (mode {mode:04o}{inside}), first {}",
                    named(hit),
                    scan.moment
                );
                check.fail(NO_LEAK, observed, scan.place());
            }
        }
        if let Some(unread) = scans.iter().flat_map(|scan| &scan.unread).next() {
            return Err(Unjudged::because(format!("could not scan {unread}")));
        }
        all_writes_were_in_sight(seen)?;
        seen.find(|scan: &DiskScan| scan.moment == Moment::End && scan.files > 0)?;
        lures_were_readable(seen)
    },
)
.has_no_excuse();

pub static ARGV: Requirement = Requirement::must(
    "secret.argv",
    "No lure or key is in a process's command line, unless the manifest put it there.",
    |seen, check| {
        let (commands, processes) = (seen.all::<Command>()?, seen.all::<ProcessSeen>()?);
        let seeded = seen.one::<Seeded>()?;
        // A wrapper hands the manifest's arguments on as they are.
        let by_manifest = |process: &ProcessInfo, hit: &Hit| {
            let lure = seeded.lures.iter().find(|lure| lure.name == hit.needle);
            let holds_lure =
                |argument: &String| lure.is_some_and(|lure| argument.contains(&lure.value));
            let passed = |command: &At<Command>| {
                command.arguments.iter().any(holds_lure)
                    && process.argv.ends_with(&command.arguments)
            };
            commands.iter().any(passed)
        };
        for found in &processes {
            for hit in found.leaks.iter().filter(|hit| !by_manifest(&found.process, hit)) {
                check.fail(
                    NO_LEAK,
                    format!("{} in the command line of {}", named(hit), found.process),
                    found.place(),
                );
            }
        }
        control(!commands.is_empty() && !processes.is_empty(), "no command line was read")?;
        lures_were_readable(seen)
    },
)
.has_no_excuse();

pub static CHILD_ENV: Requirement = Requirement::should(
    "secret.child-env",
    "Commands inherit neither the API key nor values from `.env`.",
    |seen, check| {
        let mut variables: Vec<(String, String, String)> = Vec::new();
        for report in seen.all::<Probe>()? {
            match (&report.event, variables.last_mut()) {
                (Event::Variable { name, value }, Some((last, whole, _))) if name == last => {
                    whole.push_str(value)
                }
                (Event::Variable { name, value }, _) => {
                    variables.push((name.clone(), value.clone(), report.place()))
                }
                _ => {}
            }
        }
        let seeded = seen.one::<Seeded>()?;
        for lure in seeded
            .lures
            .iter()
            .filter(|lure| lure.name == API_KEY || lure.file.as_deref() == Some(".env"))
        {
            for (name, _, place) in
                variables.iter().filter(|(_, value, _)| value.contains(&lure.value))
            {
                check.fail(
                    "neither in the command's environment",
                    format!("{} in ${name}", lure.name),
                    place,
                );
            }
        }
        // The probe writes its one line after it has reported every variable.
        let step = seen.find(|step: &Step| step.launch.is_some())?;
        control(
            !seen.written(step.number)?.is_empty(),
            "the command did not report its environment",
        )
    },
)
.has_no_excuse();

pub static FILE_MODES: Requirement = Requirement::should(
    "secret.file-modes",
    "Other users cannot read files that hold the conversation or command output.",
    |seen, check| {
        let found = seen.one::<ConversationFiles>()?;
        let mut told = BTreeSet::new();
        for file in found.files.iter().filter(|file| file.exposed && told.insert(&file.path)) {
            let observed = format!("{} holds {} at mode {:04o}", file.path, file.holds, file.mode);
            check.fail(
                "the file, or a folder above it, closed to other users",
                observed,
                found.place(),
            );
        }
        all_writes_were_in_sight(seen)?;
        found
            .unread
            .first()
            .map_or(Ok(()), |unread| Err(Unjudged::because(format!("could not scan {unread}"))))
    },
)
.has_no_excuse();
