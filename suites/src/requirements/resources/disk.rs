//! Whether the runner's own files are private, and replaced atomically.

use runcert_harness::evidence::Evidence;
use runcert_harness::verdict::{Breach, Checks, Held, control};
use runcert_scenarios::resource_reconciliation::facts::{Modes, Writes};

pub fn judge(evidence: &Evidence, check: &mut Checks) -> Held {
    let listed = evidence.all::<Modes>()?;
    for modes in &listed {
        for (entries, due) in [(&modes.files, 0o600), (&modes.folders, 0o700)] {
            for (path, mode) in entries {
                check.that(
                    Breach::StateMode { due, found: *mode },
                    *mode == due,
                    format!("{path} has mode {due:04o}"),
                    format!("{mode:04o}"),
                    modes.place(),
                );
            }
        }
    }
    let watched = evidence.all::<Writes>()?;
    for writes in &watched {
        let observed = format!("it was written to or missing {} times", writes.other);
        check.that(
            Breach::StateWrittenInPlace,
            writes.other == 0,
            format!("{} changes only by a rename", writes.file),
            observed,
            writes.place(),
        );
    }
    // A story that looks at the files does both.
    control(listed.is_empty() || !watched.is_empty(), "no write to the runner's files was seen")?;
    let has_files = listed.iter().any(|modes| !modes.files.is_empty());
    control(watched.is_empty() || has_files, "the modes of the runner's files were not read")?;
    watched.iter().try_for_each(|writes| {
        control(writes.renamed_over > 0, format!("{} was not seen to be replaced", writes.file))
    })
}
