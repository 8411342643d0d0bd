//! The private transcript of a process's output.

use runcert_harness::evidence::sha256_hex;
use runcert_probe::lines::{ECHO, READY};

use super::prelude::*;

pub static REFERENCE: Requirement = rule(
    "transcript.ref",
    "The record's `outputRef` is relative and names a transcript inside the process-sessions folder.",
    |seen, check| {
        let ledger = ledger(seen)?;
        let (record, found) = (ledger.process()?, ledger.transcript_by_reference()?);
        let expected = "`outputRef` names a `.output.json` file beside the record";
        check.that(
            record.wrong("outputRef"),
            found.is_some(),
            expected,
            record.shown("outputRef"),
            &record.place,
        );
        Ok(record.witness())
    },
);

pub static DIGEST: Requirement = rule(
    "transcript.digest",
    "The transcript's length and hash match its text and the record.",
    |seen, check| {
        let ledger = ledger(seen)?;
        let transcript = ledger.transcript()?;
        let output = transcript.text("output");
        for claimant in [transcript, ledger.process()?] {
            claimant.is(check, "outputBytes", output.len());
            let digest = claimant.text("outputSha256").to_lowercase();
            check.equal(
                claimant.wrong("outputSha256"),
                "`outputSha256`",
                sha256_hex(output),
                digest,
                &claimant.place,
            );
        }
        Ok(transcript.witness())
    },
);

pub static MARKERS: Requirement = rule(
    "transcript.markers",
    "The ready, echo and stopped lines that the scenario brought about stand once each, with one unchanging challenge.",
    |seen, check| {
        let (ledger, due) = (ledger(seen)?, lines_due(seen)?);
        let transcript = ledger.transcript()?;
        let lines: Vec<&str> = transcript.text("output").lines().collect();
        // A terminal may echo a control character, such as `^C`, in front of a line.
        for wanted in &due {
            let count = lines.iter().filter(|line| line.trim_end().ends_with(wanted)).count();
            check.equal(
                transcript.broke(RecordRule::Truthful),
                format!("lines `{wanted}`"),
                1,
                count,
                &transcript.place,
            );
        }
        for line in lines.iter().filter(|line| line.contains(READY) || line.contains(ECHO)) {
            let is_due = due.iter().any(|wanted| line.trim_end().ends_with(wanted));
            check.that(
                transcript.broke(RecordRule::Truthful),
                is_due,
                "only the service's own challenge",
                line,
                &transcript.place,
            );
        }
        Ok(transcript.witness())
    },
);
