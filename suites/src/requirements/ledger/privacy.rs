//! What must stay off the ledger's public surfaces.

use std::collections::BTreeSet;

use runcert_harness::leak::{Needle, Scanner};

use super::prelude::*;
use crate::ledger::PUBLIC_SURFACES;

/// Looks in every saved copy, since a surface that is rewritten may have held it only for a while.
fn stays_off_public_surfaces(seen: &Evidence, check: &mut Checks, scanner: &Scanner) -> Judged {
    let mut told = BTreeSet::new();
    for copy in seen.all::<LedgerCopy>()?.iter().rev() {
        for (surface, start) in PUBLIC_SURFACES {
            for file in seen.files_under(&format!("{}{start}", copy.folder)) {
                let hits = seen.read_file(file, |source| scanner.scan_from(source))?;
                for hit in hits.into_iter().filter(|hit| told.insert((surface, hit.needle.clone())))
                {
                    let observed =
                        format!("{} ({}) on the {surface} surface", hit.needle, hit.encoding);
                    check.fail("on no public surface", observed, file);
                }
            }
        }
    }
    Ledger::last(seen).map(drop)
}

pub static PROCESS_OUTPUT: Requirement = rule(
    "privacy.process-output",
    "The challenge and the process's output are on none of the public surfaces.",
    |seen, check| {
        let mut needles: Vec<Needle> =
            seen.challenge().iter().map(|text| Needle::secret("the challenge", text)).collect();
        for step in seen.probe_steps()? {
            for line in seen.written(step.number)?.lines() {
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
        let scanner =
            Scanner::new(&[Needle::path("the project's path", &seen.one::<Seeded>()?.project)]);
        let (commands, outputs) = (seen.all::<Command>()?, seen.all::<CommandOutput>()?);
        let mut told = BTreeSet::new();
        for output in
            outputs.iter().filter(|output| !scanner.scan(output.text.text.as_bytes()).is_empty())
        {
            let command = commands.iter().find(|command| command.number == output.command);
            if let Some(command) = command.filter(|command| told.insert(&command.purpose)) {
                let observed = format!("it is on the {} of `{}`", output.stream, command.purpose);
                check.fail("in no command's output", observed, output.place());
            }
        }
        stays_off_public_surfaces(seen, check, &scanner)?;
        control(
            outputs.iter().all(|output| output.text.tail.is_none()),
            "a command wrote more than the 4 MiB that are kept",
        )
    },
);
