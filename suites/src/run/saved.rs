//! An output folder as it is read later, by `check` and `report`. Nothing in it is taken on trust.

use std::path::Path;

use runcert_harness::evidence::EvidenceError;
use runcert_harness::report::{BOUNDS, Report, Unchecked, is_always_listed, printable};

use super::REPORT;
use super::output::FORMS;
use crate::catalog;
use crate::judge::{RUN_RECORD, VERSION_EVIDENCE, judge_unsealed};

const SUMMARY: &str = "summary.md";

/// Whether the folder holds a run's evidence, within this user's reach. A CI artifact may have
/// none, or lack its hidden folder.
pub fn has_evidence(out: &Path) -> bool {
    [RUN_RECORD, VERSION_EVIDENCE].iter().all(|part| out.join(part).exists())
}

/// The folder's report, provided that it agrees with the catalog, itself and its other forms.
pub fn saved_report(out: &Path) -> Result<Report, EvidenceError> {
    let saved = read(out)?;
    audit(out, &saved.report)?;
    hold_to_seal_and_forms(out, &saved)?;
    Ok(saved.report.made_printable())
}

/// What the evidence gives, provided that the folder's reports were made from it and say the same.
pub fn judge_again(out: &Path) -> Result<Report, EvidenceError> {
    let saved = read(out)?;
    if !saved.report.evidence.contains_key(RUN_RECORD) {
        let problem = format!("it lists no {RUN_RECORD}; if it was merged, check each shard");
        return Err(EvidenceError::malformed(&out.join(REPORT), problem));
    }
    let mut judged = judge_unsealed(out, Default::default())?;
    hold_to_digests(out, &saved.report, &judged)?;
    audit(out, &saved.report)?;
    if !saved.report.was_judged_by_first_release() {
        judged.seal();
        if let Some(key) = saved.report.first_difference(&judged) {
            return Err(edited(out, REPORT, format!("`{key}` is not what the evidence gives")));
        }
        return hold_to_seal_and_forms(out, &saved).map(|()| judged);
    }
    hold_to_seal_and_forms(out, &saved)?;
    let old = saved.report.made_printable();
    let corrected = old.agrees_apart_from_verdicts(&judged);
    if let corrected @ 1.. = corrected.map_err(|problem| edited(out, REPORT, problem))? {
        let (out, release) = (printable(&out.to_string_lossy()), &old.runcert_version);
        eprintln!(
            "note: in {out}, the report of runcert {release} differs from today's judgement in {corrected} of its verdicts; today's are shown"
        );
    }
    // Its other shards may come without evidence, and name the baseline as that release did.
    Ok(Report { baseline_sha256: old.baseline_sha256, ..judged })
}

fn edited(out: &Path, file: &str, problem: impl std::fmt::Display) -> EvidenceError {
    EvidenceError::altered(&out.join(file), problem)
}

fn read(out: &Path) -> Result<Unchecked, EvidenceError> {
    if let Some(problem) = super::unfinished(out) {
        let source = std::io::Error::other(problem);
        return Err(EvidenceError::Unreadable { path: out.join(REPORT), source });
    }
    let saved = Unchecked::read(&out.join(REPORT))?;
    // Only the catalog of a release says what its reports must hold.
    let releases = [&saved.report.runcert_version, &saved.report.played_by];
    if let Some(release) = releases.iter().find(|release| catalog::members_in(release).is_none()) {
        let problem = format!("it was written by runcert {release}; use that one");
        return Err(EvidenceError::malformed(&out.join(REPORT), problem));
    }
    Ok(saved)
}

fn audit(out: &Path, report: &Report) -> Result<(), EvidenceError> {
    let when_played = catalog::members_in(&report.played_by).unwrap_or_default();
    report
        .audit(&catalog::members(), &when_played, &catalog::GUIDE)
        .map_err(|problem| edited(out, REPORT, problem))
}

/// A form that is not there claims nothing, and is not missed.
fn hold_to_seal_and_forms(out: &Path, saved: &Unchecked) -> Result<(), EvidenceError> {
    let form = |name| {
        let path = out.join(name);
        path.symlink_metadata().is_ok().then(|| BOUNDS.text(&path)).transpose()
    };
    if saved.report.was_judged_by_first_release() {
        let agrees = form(SUMMARY)?.map(|text| saved.report.agrees_with_first_summary(&text));
        return agrees.unwrap_or(Ok(())).map_err(|problem| edited(out, REPORT, problem));
    }
    if !saved.is_as_sealed() {
        return Err(edited(out, REPORT, "its content is not that of its `content_sha256`"));
    }
    for (name, render) in FORMS.into_iter().filter(|(name, _)| *name != REPORT) {
        let Some(found) = form(name)? else { continue };
        let due = render(&saved.report).map_err(|error| edited(out, REPORT, error))?;
        if !found.lines().eq(due.lines()) {
            let same = found.lines().zip(due.lines()).take_while(|(found, due)| found == due);
            let problem = format!("line {} is not what {REPORT} gives", same.count() + 1);
            return Err(edited(out, name, problem));
        }
    }
    Ok(())
}

fn hold_to_digests(out: &Path, saved: &Report, judged: &Report) -> Result<(), EvidenceError> {
    let (listed, found) = (saved.digests(), judged.digests());
    for (file, digest) in &listed {
        let problem = match found.get(file) {
            Some(own) if own == digest => continue,
            Some(_) => "its digest is not the one in report.json",
            None => "report.json lists it, and the evidence does not",
        };
        return Err(edited(out, file, problem));
    }
    match found.keys().find(|file| is_always_listed(file) && !listed.contains_key(*file)) {
        Some(file) => Err(edited(out, file, "report.json does not list it")),
        None => Ok(()),
    }
}
