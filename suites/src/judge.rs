//! From an output folder's evidence to its report. `run` and `check` both end here, so they
//! cannot disagree.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::Path;

use runcert_harness::cell::Isolation;
use runcert_harness::evidence::facts::{CommandExit, CommandOutput, Exit, Screen, Skipped, Stream};
use runcert_harness::evidence::{self, Bounds, Evidence, EvidenceError, sha256_hex};
use runcert_harness::manifest::{Capability, Door};
use runcert_harness::report::{
    self, Baseline, PassWitness, Redactor, Report, RequirementResult, RunnerIdentity,
    ScenarioReport, Timeline, first_release, printable,
};
use runcert_harness::verdict::{Diagnosis, Failure, Level, Requirement, Violation};
use serde::{Deserialize, Serialize};

use crate::catalog;
use crate::counts::counts;
use crate::digests::{digest, digests};
use crate::explore::Explored;

pub const EVIDENCE: &str = "evidence";
/// Holds the evidence of the `version` command.
pub const VERSION_EVIDENCE: &str = "evidence/.version";
pub const RUN_RECORD: &str = "evidence/run.json";
/// The digest of the runner's package. It takes a while, so it is not in the run's record.
pub const PACKAGE_RECORD: &str = "evidence/package.sha256";
const RECORD_BOUNDS: Bounds = Bounds { bytes: 32 << 20, values: 1_000_000 };
/// What the record and the report have room for.
const PLAYS_LIMIT: usize = 80_000;

/// What a run was, and which evidence it must have left.
#[derive(Clone, Serialize, Deserialize)]
pub struct RunRecord {
    pub format: u32,
    #[serde(default = "first_release")]
    pub runcert_version: String,
    pub runner: String,
    pub binary_sha256: String,
    pub manifest_sha256: String,
    pub contract: u32,
    pub capabilities: BTreeSet<Capability>,
    #[serde(default)]
    pub driver: Door,
    pub isolation: Isolation,
    pub isolation_note: Option<String>,
    pub seed: u64,
    /// The command that plays a scenario again: what comes before its name, and what after.
    pub command: (String, String),
    pub plays: Vec<Play>,
    /// The rest of the selection, which other shards play.
    pub elsewhere: BTreeSet<String>,
    pub baseline: Option<Baseline>,
    pub interrupted: Option<i32>,
    /// What `runcert explore` played, in place of `plays`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub explored: Option<Explored>,
}

/// One play of one scenario.
#[derive(Clone, Serialize, Deserialize)]
pub struct Play {
    pub scenario: String,
    /// From 1; higher under `--repeat`.
    pub attempt: u32,
}

impl Play {
    /// Its evidence folder, relative to the output folder.
    pub fn folder(&self) -> String {
        let suffix = if self.attempt > 1 { format!(".{}", self.attempt) } else { String::new() };
        format!("{EVIDENCE}/{}{suffix}", self.scenario.replace("::", "/"))
    }
}

impl RunRecord {
    pub fn write(&self, out: &Path) -> std::io::Result<()> {
        if self.plays.len() > PLAYS_LIMIT {
            let problem = format!("a run holds at most {PLAYS_LIMIT} plays; lower --repeat");
            return Err(std::io::Error::other(problem));
        }
        fs::write(out.join(RUN_RECORD), serde_json::to_vec_pretty(self)?)
    }

    pub fn read(out: &Path) -> Result<Self, EvidenceError> {
        let path = out.join(RUN_RECORD);
        let (record, _) = RECORD_BOUNDS.document::<Self>(&path, evidence::FORMAT)?;
        let mut folders = BTreeSet::new();
        match record.plays.iter().map(Play::folder).find(|folder| !folders.insert(folder.clone())) {
            Some(twice) => Err(EvidenceError::malformed(&path, format!("it lists {twice} twice"))),
            None => Ok(record),
        }
    }
}

/// Judges all the evidence in an output folder; nothing is started, and nothing written. `judged`
/// has the plays that were judged already, by their folders.
pub fn judge_run(
    out: &Path,
    judged: HashMap<String, ScenarioReport>,
) -> Result<Report, EvidenceError> {
    let mut report = judge_unsealed(out, judged)?;
    report.seal();
    Ok(report)
}

/// The same, before the report is cut to its limits.
pub(crate) fn judge_unsealed(
    out: &Path,
    mut judged: HashMap<String, ScenarioReport>,
) -> Result<Report, EvidenceError> {
    let run = RunRecord::read(out)?;
    let asked = Evidence::open(&out.join(VERSION_EVIDENCE))?;
    let mut evidence = digests(&asked, &Redactor::for_scenario(&asked), out, VERSION_EVIDENCE)?;
    evidence.insert(RUN_RECORD.to_owned(), digest(out, RUN_RECORD)?);
    let mut package_sha256 = None;
    if run.runcert_version != report::FIRST_RELEASE {
        let digest = RECORD_BOUNDS.text(&out.join(PACKAGE_RECORD))?;
        evidence.insert(PACKAGE_RECORD.to_owned(), sha256_hex(&digest));
        package_sha256 = Some(printable(&digest.chars().take(64).collect::<String>()));
    }
    let mut report = Report {
        format: report::FORMAT,
        runcert_version: env!("CARGO_PKG_VERSION").to_owned(),
        played_by: printable(&run.runcert_version),
        content_sha256: None,
        runner: RunnerIdentity {
            name: printable(&run.runner),
            version: version(&asked),
            binary_sha256: printable(&run.binary_sha256),
            package_sha256,
            manifest_sha256: printable(&run.manifest_sha256),
        },
        contract: run.contract,
        capabilities: run.capabilities.clone(),
        driver: Some(run.driver),
        isolation: run.isolation,
        isolation_note: run.isolation_note.as_deref().map(printable),
        seed: run.seed,
        timeout_scale: asked.conditions().timeout_scale,
        deadlines: Some(asked.manifest().deadlines.clone()),
        live_model: asked.conditions().live.as_ref().map(|live| printable(&live.name)),
        baseline_sha256: None,
        missing: run.elsewhere.clone(),
        interrupted: run.interrupted,
        certified: Vec::new(),
        profiles: Vec::new(),
        findings: Vec::new(),
        exploration: None,
        scenarios: Vec::new(),
        evidence,
    };
    for play in &run.plays {
        report.add(judged.remove(&play.folder()).map_or_else(|| judge_play(out, &run, play), Ok)?);
    }
    if let Some(explored) = &run.explored {
        explored.judge(out, &run, judged, &mut report)?;
    }
    if let Some(baseline) = &run.baseline {
        report.hold_to(baseline);
    }
    catalog::conclude(&mut report);
    Ok(report)
}

pub fn judge_play(
    out: &Path,
    run: &RunRecord,
    play: &Play,
) -> Result<ScenarioReport, EvidenceError> {
    let folder = play.folder();
    let judge = |folder: &str, seen: &Evidence| judge_seen(out, run, &play.scenario, folder, seen);
    if catalog::entry(&play.scenario).is_some_and(|entry| entry.scenario.setup.swept) {
        return crate::sweep::judge_points(out, &folder, run.interrupted.is_some(), &judge);
    }
    judge(&folder, &Evidence::open(&out.join(&folder))?)
}

pub(crate) fn judge_seen(
    out: &Path,
    run: &RunRecord,
    name: &str,
    folder: &str,
    seen: &Evidence,
) -> Result<ScenarioReport, EvidenceError> {
    let malformed = |problem: &str| EvidenceError::malformed(&out.join(folder), problem);
    let member = catalog::member(name)
        .ok_or_else(|| malformed("its scenario is unknown; install a newer runcert"))?;
    if seen.conditions().scenario != name {
        return Err(malformed("it is that of another scenario"));
    }
    let redactor = Redactor::for_scenario(seen);
    // A story is chosen by its file, which is among the flags.
    let chosen = if name == report::STORIES { String::new() } else { format!("{name} ") };
    let skipped = seen.first::<Skipped>().ok().flatten();
    Ok(ScenarioReport {
        duration_ms: seen.duration_ms(),
        command: printable(format!("{} {chosen}{}", run.command.0, run.command.1).trim_end()),
        barred_by_host: skipped.as_ref().is_some_and(|skipped| skipped.by_host),
        skipped: skipped.map(|skipped| redactor.public(&skipped.reason)),
        session_outside_state: None,
        inert: crate::activity::is_inert(seen),
        stale: Vec::new(),
        unshown: Default::default(),
        counts: counts(seen),
        timeline: Timeline::of(seen, &redactor),
        subject: member.requirements.first().map(|subject| subject.id.to_owned()),
        results: results_of(seen, &redactor, folder, |_| true),
        evidence: digests(seen, &redactor, out, folder)?,
        name: name.to_owned(),
    })
}

/// Of the requirements of its scenario, those whose id is `wanted`.
pub(crate) fn results_of(
    seen: &Evidence,
    redactor: &Redactor,
    folder: &str,
    wanted: impl Fn(&str) -> bool,
) -> Vec<RequirementResult> {
    let Some(member) = catalog::member(&seen.conditions().scenario) else { return Vec::new() };
    let judged = |requirement: &&Requirement| {
        let level = member.level_of(requirement, seen.manifest().contract);
        result(requirement, level, seen, redactor, folder)
    };
    member.requirements.iter().filter(|requirement| wanted(requirement.id)).map(judged).collect()
}

fn result(
    requirement: &Requirement,
    level: Level,
    seen: &Evidence,
    redactor: &Redactor,
    folder: &str,
) -> RequirementResult {
    let grounds = requirement.judge(seen);
    let publish = |(place, Failure { violation, .. }): (usize, &Failure)| Violation {
        expected: redactor.public(&violation.expected),
        observed: redactor.public(&violation.observed),
        evidence: redactor.public(&format!("{folder}/{}", violation.evidence)),
        command: None,
        cause: violation.cause.as_ref().map(|cause| Diagnosis {
            finding: redactor.public(&cause.finding),
            summary: redactor.public(&cause.summary),
            about: cause.about.as_ref().map(|about| redactor.public(about)),
        }),
        // The copies of a ledger are judged as they were at the end.
        at_ms: seen.time_ms_of(&violation.evidence).or(Some(seen.duration_ms())),
        screen: (place == 0)
            .then(|| screen_at(seen, &violation.evidence))
            .flatten()
            .map_or_else(Vec::new, |screen| redactor.screen(&screen)),
        known: None,
    };
    RequirementResult {
        requirement: requirement.id.to_owned(),
        level,
        verdict: grounds.verdict(),
        profile: requirement.profile,
        sentence: requirement.sentence.to_owned(),
        reason: grounds.reason().map(|reason| redactor.public(&reason)),
        violations: grounds.failures().iter().enumerate().map(publish).collect(),
        witness: grounds.witnessed().map(|witnessed| PassWitness {
            kind: witnessed.kind().to_owned(),
            evidence: redactor.public(&format!("{folder}/{}", witnessed.place())),
        }),
        rate: None,
        known: None,
    }
}

/// What the runner's terminal showed at a place in the evidence, or else last of all.
fn screen_at(seen: &Evidence, place: &str) -> Option<String> {
    let (screens, moment) =
        (seen.all::<Screen>().ok()?, seen.time_ms_of(place).unwrap_or(u64::MAX));
    let shown = screens.into_iter().filter(|screen| !screen.text.trim().is_empty());
    shown.take_while(|screen| screen.at_us / 1000 <= moment).last().map(|screen| screen.fact.text)
}

fn version(seen: &Evidence) -> String {
    let succeeded = seen.find(|ended: &CommandExit| ended.exit == Exit::SUCCESS);
    let mut outputs = succeeded.and_then(|_| seen.all::<CommandOutput>()).unwrap_or_default();
    // Some runners keep stdout for their protocol, and print the version on stderr.
    outputs.sort_by_key(|output| output.stream != Stream::Stdout);
    let lines = outputs.iter().flat_map(|output| output.text.text.lines());
    let line = lines.map(str::trim).find(|line| !line.is_empty());
    Redactor::for_scenario(seen).public(line.unwrap_or("unknown")).chars().take(80).collect()
}
