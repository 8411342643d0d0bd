//! What must stay off the ledger's public surfaces.

use std::collections::BTreeSet;

use runcert_harness::leak::{Needle, Scanner};
use runcert_harness::verdict::{Place, Witnessed};
use runcert_probe::lines::MARK;

use super::prelude::*;
use crate::ledger::PUBLIC_SURFACES;

const PATH: &str = "the project's path";

/// Looks in every saved copy, since a surface that is rewritten may have held it only for a while.
fn stays_off_public_surfaces(seen: &Evidence, check: &mut Checks, scanner: &Scanner) -> Judged {
    let (mut told, mut scanned) = (BTreeSet::new(), None);
    for copy in seen.all::<LedgerCopy>()?.iter().rev() {
        for (surface, start) in PUBLIC_SURFACES {
            for file in seen.files_under(&format!("{}{start}", copy.folder)) {
                let hits = seen.read_file(file, |source| scanner.scan_from(source))?;
                scanned.get_or_insert(seen.saved_file(file)?);
                for hit in hits.into_iter().filter(|hit| told.insert((surface, hit.needle.clone())))
                {
                    let observed =
                        format!("{} ({}) on the {surface} surface", hit.needle, hit.encoding);
                    check.fail(
                        Breach::Leak { secret: hit.needle, place: Place::Ledger(surface) },
                        "on no public surface",
                        observed,
                        file,
                    );
                }
            }
        }
    }
    Ledger::last(seen)?;
    witnessed(scanned.map(|file| Witnessed::file(&file, None)), "no public surface was saved")
}

pub static PROCESS_OUTPUT: Requirement = rule(
    "privacy.process-output",
    "The challenge and the process's output are on none of the public surfaces.",
    |seen, check| {
        let mut needles = Vec::new();
        for step in seen.probe_steps()? {
            needles.extend(
                seen.challenge(step.number).map(|text| Needle::secret("the challenge", text)),
            );
            // Its awkward lines stand in tasks and answers too.
            for line in seen.written(step.number)?.lines().filter(|line| line.starts_with(MARK)) {
                // The line's fixed start is enough, with or without the challenge after it.
                let marker = line.split(' ').next().unwrap_or(line);
                needles.push(Needle::secret(format!("the {marker} line"), marker));
            }
        }
        control(!needles.is_empty(), "the probe wrote nothing")?;
        stays_off_public_surfaces(seen, check, &Scanner::new(&needles))
    },
);

pub static PROJECT_PATH: Requirement = rule(
    "privacy.project-path",
    "The project's path is on no public surface, nor in the control commands' output.",
    |seen, check| {
        let scanner = Scanner::new(&[Needle::path(PATH, &seen.one::<Seeded>()?.project)]);
        let (commands, outputs) = (seen.all::<Command>()?, seen.all::<CommandOutput>()?);
        let mut told = BTreeSet::new();
        for output in
            outputs.iter().filter(|output| !scanner.scan(output.text.text.as_bytes()).is_empty())
        {
            let command = commands.iter().find(|command| command.number == output.command);
            if let Some(command) = command.filter(|command| told.insert(&command.purpose)) {
                let observed = format!("it is on the {} of `{}`", output.stream, command.purpose);
                let place =
                    Place::Output { command: command.purpose.clone(), stream: output.stream };
                check.fail(
                    Breach::Leak { secret: PATH.to_owned(), place },
                    "in no command's output",
                    observed,
                    output.place(),
                );
            }
        }
        let scanned = stays_off_public_surfaces(seen, check, &scanner)?;
        control(!outputs.is_empty(), "no command's output was read")?;
        control(
            outputs.iter().all(|output| output.text.tail.is_none()),
            "a command wrote more than the 4 MiB that are kept",
        )?;
        Ok(scanned)
    },
);
