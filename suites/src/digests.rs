//! The digests of evidence files, as a report lists them.

use std::collections::BTreeMap;
use std::path::Path;

use runcert_harness::evidence::{Evidence, EvidenceError, sha256_file};
use runcert_harness::report::Redactor;

pub(crate) fn digest(out: &Path, file: &str) -> Result<String, EvidenceError> {
    let path = out.join(file);
    sha256_file(&path).map_err(EvidenceError::unreadable(&path))
}

/// Of each file in `folder`. The index is among them, as it holds the names before redaction.
pub(crate) fn digests(
    seen: &Evidence,
    redactor: &Redactor,
    out: &Path,
    folder: &str,
) -> Result<BTreeMap<String, String>, EvidenceError> {
    let index = format!("{folder}/index.json");
    let of_index = digest(out, &index)?;
    let files = seen.digests().iter();
    let files =
        files.map(|(file, sum)| (redactor.public(&format!("{folder}/{file}")), sum.clone()));
    Ok(files.chain([(index, of_index)]).collect())
}
