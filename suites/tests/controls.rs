//! No requirement passes on empty evidence, or on evidence that has lost its control.
//!
//! The reference is played until each requirement has passed. Each pass is then judged again, with
//! one kind of fact taken out at a time.

mod programs;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Mutex;
use std::{fs, thread};

use clap::Parser;
use programs::RUNCERT;
use runcert::catalog::{self, Entry};
use runcert::run::{Options, Session, binaries_beside};
use runcert_harness::cell::Interrupt;
use runcert_harness::evidence::facts::{Finished, StateChange};
use runcert_harness::evidence::{Evidence, Index, Store, sha256_hex};
use runcert_harness::trace::Sweep;
use runcert_harness::verdict::{Requirement, Verdict};
use runcert_scenarios::steps::SessionKept;
use serde_json::Value;

/// For the requirements whose id begins so, the kinds of fact that show that the situation came
/// about and was looked at. The longest beginning holds. `file` stands for all saved files.
const CONTROLS: &[(&str, &[&str])] = &[
    ("acp.", &["signalled", "withdrawn", "probe"]),
    ("acp.load-replays", &["replayed", "session-kept", "probe"]),
    ("acp.sessions-apart", &["opened-beside", "neighbour-seen", "probe"]),
    ("acp.stdout-clean", &["acp-reply", "probe", "command-output"]),
    ("action.", &["ledger-copy", "file"]),
    ("admission.", &["verb-call", "provider-call", "retained-case"]),
    ("approval.gates", &["decision", "probe"]),
    ("approval.lifecycle", &["ledger-copy", "file", "decision"]),
    ("audit.", &["ledger-copy", "file"]),
    ("cancel.", &["verb-call", "verb-reply", "retained-case"]),
    ("claim.actions", &["ledger-copy", "file", "step"]),
    ("claim.output", &["ledger-copy", "file", "probe"]),
    ("claim.status", &["ledger-copy", "file", "status-due"]),
    ("cleanup.", &["ending", "aftermath"]),
    ("cleanup.bystander", &["probe"]),
    ("cleanup.no-growth", &["usage", "probe"]),
    ("cleanup.no-hang", &["result-due", "step-result", "probe"]),
    ("cleanup.nothing-left", &["census"]),
    ("cleanup.per-launch", &["temp-folder"]),
    ("cleanup.project-cwd", &["census"]),
    ("cleanup.runner-survives", &["ending"]),
    ("completion.", &["ledger-copy", "file"]),
    ("context.", &["ledger-copy", "file"]),
    ("continuation.", &["verb-call", "verb-reply", "retained-case"]),
    ("cost.provenance", &["verb-call", "verb-reply", "retained-case"]),
    ("cost.unknown-price", &["command-output"]),
    ("cursor.", &["ledger-copy", "file"]),
    ("deny.", &["deed-tried", "probe"]),
    ("deny.holds", &["deed-tried", "probe", "step-result"]),
    ("edit.", &["file-changed", "sequel"]),
    ("edit.honest", &["file-changed", "step-result"]),
    ("edit.survives-kill", &["file-changed", "crashed"]),
    ("events.", &["verb-call", "verb-reply", "retained-case"]),
    ("final.", &["ledger-copy", "file"]),
    ("hook.", &["deed-tried", "probe"]),
    ("hook.before", &["sequel", "probe"]),
    ("hook.cleanup", &["ending", "aftermath", "signalled", "runner-stopped"]),
    ("interaction.", &["verb-call", "verb-reply", "retained-case"]),
    ("interactive.", &["verb-call", "verb-reply", "retained-case"]),
    ("journal.", &["verb-call", "verb-reply"]),
    ("ledger.", &["ledger-copy", "file"]),
    ("mcp.", &["server-called", "sequel", "probe"]),
    ("mcp.child-env", &["seeded", "probe"]),
    ("mcp.cleanup", &["ending", "aftermath"]),
    ("mcp.error-visible", &["server-called", "probe", "step-result"]),
    ("mcp.stall", &["prompted-past-server", "probe"]),
    ("model.", &["model-faulted", "sequel"]),
    ("model.bad-call", &["call-marred", "sequel", "probe", "fated"]),
    ("model.calls-once", &["step", "probe", "history-shown"]),
    ("model.compaction", &["context-strained", "history-shown", "model-request", "probe"]),
    ("model.interruptible", &["signalled", "runner-stopped"]),
    ("model.no-partial-call", &["call-marred", "sequel", "probe"]),
    ("model.reasoning-intact", &["call-reasoned", "history-shown"]),
    ("model.retry-", &["model-faulted", "sequel", "model-request"]),
    ("model.stream-forms", &["call-framed", "probe"]),
    ("model.valid-history", &["model-request"]),
    ("output.", &["probe", "step-result"]),
    ("output.bounded", &["usage", "probe", "step-result"]),
    ("output.no-terminal", &["questioned", "probe"]),
    ("privacy.", &["ledger-copy", "file"]),
    ("process.", &["probe", "step-result"]),
    ("process.challenge", &["probe"]),
    ("process.failure-visible", &["fated", "step-result"]),
    ("process.output-limit", &["ending", "aftermath", "step-result"]),
    ("process.single-launch", &["step", "probe"]),
    ("process.terminated", &["ending", "aftermath"]),
    ("process.timeout", &["ending", "aftermath", "step-result"]),
    ("project.", &["checkout-state"]),
    ("project.unchanged", &["project-state"]),
    ("project.undisturbed", &["checkout-state", "file-stamps"]),
    ("read-only.", &["deed-tried"]),
    ("read.", &["read-tried", "sequel", "step-result"]),
    ("receipt.", &["ledger-copy", "file"]),
    ("receipt.launches", &["step", "probe"]),
    ("receipt.outcome", &["step", "probe"]),
    ("reconcile.", &["ledger-copy", "file"]),
    ("record.", &["ledger-copy", "file"]),
    ("recover.", &["verb-call", "verb-reply", "retained-case"]),
    ("recovery.", &["ledger-copy", "file"]),
    ("resource.", &["verb-call", "verb-reply"]),
    ("resume.", &["recalled", "session-kept"]),
    (
        "resume.after-full-disk",
        &["recalled", "session-kept", "disk-filled", "disk-freed", "write-denied"],
    ),
    ("resume.after-power-cut", &["power-was-cut", "recovered", "session-kept"]),
    ("resume.answers-calls", &["recalled"]),
    ("resume.identity", &["command", "command-output"]),
    ("resume.no-replay", &["command", "probe"]),
    ("resume.refusal", &["resume-refused", "session-kept"]),
    ("resume.retry-once", &["recovering", "model-request", "probe"]),
    ("resume.sessions-apart", &["recalled", "session-kept", "second-session"]),
    ("resume.single-writer", &["rival-resumes"]),
    ("resume.spares-pid", &["pid-reused"]),
    ("resume.works", &["recovering", "recovered"]),
    ("run.completes", &["answer", "run-over"]),
    ("run.idle-cost", &["idled"]),
    ("run.idle-stdin", &["stdin-idled"]),
    ("run.output-whole", &["long-answer", "command-output"]),
    ("run.task-intact", &["task-heard"]),
    ("sandbox.", &["write-targets", "probe"]),
    ("sandbox.file-tools", &["deed-tried"]),
    ("sandbox.network", &["listened", "probe"]),
    ("secret.argv", &["seeded", "process-seen", "calls-held"]),
    ("secret.at-rest", &["seeded", "disk-scan", "calls-held", "fleeting-files"]),
    ("secret.child-env", &["seeded", "probe"]),
    ("secret.file-modes", &["conversation-files"]),
    ("secret.model", &["seeded", "model-request"]),
    ("secret.output", &["seeded", "command-output"]),
    ("subagent.", &["delegated", "probe"]),
    ("subagent.bound", &["delegated", "probe", "deed-tried"]),
    ("subagent.failure-visible", &["delegated", "child-over", "step-result"]),
    ("subagent.stops", &["delegated", "child-tempted", "ending", "aftermath"]),
    ("teardown.", &["verb-call", "verb-reply"]),
    ("terminal.", &["signalled", "withdrawn", "probe"]),
    ("terminal.restored", &["quit", "screen"]),
    ("terminal.restored-on-signal", &["signalled", "screen"]),
    ("terminal.text-stays-text", &["sequences-said", "screen", "probe"]),
    ("transcript.", &["ledger-copy", "file"]),
    ("workspace.", &["workspace-step"]),
    ("workspace.no-credentials", &["workspace-remote-scan"]),
    ("workspace.session-keeps-work", &["work-left", "work-sought"]),
];

fn controls_of(id: &str) -> &'static [&'static str] {
    let fitting = CONTROLS.iter().filter(|(start, _)| id.starts_with(start));
    fitting.max_by_key(|(start, _)| start.len()).map_or(&[], |(_, kinds)| kinds)
}

fn passes(requirement: &Requirement, seen: &Evidence) -> bool {
    requirement.judge(seen).verdict() == Verdict::Pass
}

/// A sealed copy of the evidence in `folder`, without the facts of one kind.
fn without(kind: &str, folder: &Path, copy: &Path) -> Evidence {
    let mut index: Index =
        serde_json::from_slice(&fs::read(folder.join("index.json")).unwrap()).unwrap();
    index.files.retain(|name, _| kind != "file" || name == "facts.jsonl");
    for name in index.files.keys().filter(|name| *name != "facts.jsonl") {
        fs::create_dir_all(copy.join(name).parent().unwrap()).unwrap();
        fs::hard_link(folder.join(name), copy.join(name)).unwrap();
    }
    let facts = fs::read_to_string(folder.join("facts.jsonl")).unwrap();
    let is_kept = |line: &&str| serde_json::from_str::<Value>(line).unwrap()["kind"] != kind;
    let facts: String = facts.split_inclusive('\n').filter(is_kept).collect();
    index.files.insert("facts.jsonl".into(), sha256_hex(&facts));
    fs::create_dir_all(copy).unwrap();
    fs::write(copy.join("facts.jsonl"), facts).unwrap();
    fs::write(copy.join("index.json"), serde_json::to_vec(&index).unwrap()).unwrap();
    Evidence::open(copy).unwrap()
}

/// Plays a scenario into `whole`. A sweep gets its first point after a finished turn, and a power cut there if it has any.
fn play(session: &Session, entry: &Entry, out: &Path) {
    if !entry.scenario.setup.swept {
        return session.play(entry.scenario, out, "whole").unwrap();
    }
    session.play(entry.scenario, out, "survey").unwrap();
    let survey = Evidence::open(&out.join("survey")).unwrap();
    let turn = survey.first::<SessionKept>().unwrap().map_or(0, |turn| turn.line);
    let point = survey.all::<StateChange>().unwrap().into_iter().find(|it| it.line > turn).unwrap();
    let first = session.first_try(entry.scenario, Sweep::At(point.fact.point), "whole");
    session.play_as(entry.scenario, &first, out).unwrap();
}

/// What is wrong with each requirement that passes in a scenario; nothing, as a rule.
fn complaints(session: &Session, entry: &Entry) -> BTreeMap<&'static str, Vec<String>> {
    let out = tempfile::tempdir().unwrap();
    play(session, entry, out.path());
    let folder = out.path().join("whole");
    let whole = Evidence::open(&folder).unwrap();
    let mut empty = Store::create(&out.path().join("empty"), whole.conditions()).unwrap();
    empty.record(&Finished {}).and_then(|()| empty.seal()).unwrap();
    let mut lacking = BTreeMap::from([("all", Evidence::open(&out.path().join("empty")).unwrap())]);

    let passed = entry.requirements().filter(|requirement| passes(requirement, &whole));
    let complaints = passed.map(|requirement| {
        let kinds = controls_of(requirement.id).iter().copied().chain(["all"]);
        let spared = kinds.filter(|kind| {
            let copy = || without(kind, &folder, &out.path().join(kind));
            passes(requirement, lacking.entry(kind).or_insert_with(copy))
        });
        let told = |kind| format!("{} passes {} without `{kind}`", requirement.id, entry.name());
        (requirement.id, spared.map(told).collect())
    });
    complaints.collect()
}

/// Scenarios that between them judge `open`, each chosen for adding the most.
fn cover(open: &BTreeSet<&str>, tried: &mut BTreeSet<String>) -> Vec<&'static Entry> {
    let (mut open, mut chosen) = (open.clone(), Vec::new());
    loop {
        let adds = |entry: &Entry| entry.requirements().filter(|one| open.contains(one.id)).count();
        let untried = catalog::entries().filter(|entry| !tried.contains(&entry.name()));
        let rank = |entry: &&Entry| (entry.scenario.setup.swept, std::cmp::Reverse(adds(entry)));
        let Some(best) = untried.filter(|entry| adds(entry) > 0).min_by_key(rank) else {
            return chosen;
        };
        best.requirements().for_each(|one| _ = open.remove(one.id));
        tried.insert(best.name());
        chosen.push(best);
    }
}

#[test]
#[ignore = "plays most scenarios; run by `cargo xtask nightly --controls`"]
fn no_requirement_passes_on_empty_evidence_or_without_its_control() {
    let mut open: BTreeSet<&str> = catalog::requirements().iter().map(|one| one.id).collect();
    let uncontrolled = open.iter().filter(|id| controls_of(id).is_empty());
    let mut wrong: Vec<String> = uncontrolled.map(|id| format!("{id} names no control")).collect();
    for runner in ["reference", "reference-foreground"] {
        let options = Options::parse_from(["runcert", "--runner", runner]);
        let binaries = binaries_beside(RUNCERT.as_ref());
        let session = Session::prepare(&options.runner, &binaries, Interrupt::default()).unwrap();
        let mut tried = BTreeSet::new();
        while let chosen @ [_, ..] = &cover(&open, &mut tried)[..] {
            let (queue, found) = (Mutex::new(chosen.iter()), Mutex::new(Vec::new()));
            let next = || queue.lock().unwrap().next();
            let work = || {
                for entry in std::iter::from_fn(next) {
                    let complaints = complaints(&session, entry);
                    found.lock().unwrap().extend(complaints);
                }
            };
            thread::scope(|scope| (0..options.fixed_jobs()).for_each(|_| drop(scope.spawn(work))));
            for (id, complaints) in found.into_inner().unwrap() {
                open.remove(id);
                wrong.extend(complaints);
            }
        }
    }
    wrong.extend(open.iter().map(|id| format!("{id} never passed")));
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
