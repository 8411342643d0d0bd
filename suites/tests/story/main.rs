//! A list of steps that no scenario holds is played, and judged by the usual requirements.

#[path = "../programs/mod.rs"]
mod programs;

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use clap::Parser;
use programs::{REFERENCE, RUNCERT, write_script};
use runcert::requirements::{cleanup, process, project, run, secret};
use runcert::run::{Options, Session, binaries_beside};
use runcert_harness::cell::{Interrupt, Standby};
use runcert_harness::evidence::Evidence;
use runcert_harness::verdict::{Requirement, Verdict};
use runcert_scenarios::given;
use runcert_scenarios::steps::{Outcome, Step, StepBegan, StepEnded};
use serde::Deserialize;

#[derive(Deserialize)]
struct StoryFile {
    step: Vec<Step>,
}

static DUE: &[&Requirement] = &[
    &process::SINGLE_LAUNCH,
    &process::READINESS,
    &process::CHALLENGE,
    &process::ECHO,
    &process::TERMINATED,
    &process::FAILURE_VISIBLE,
    &run::COMPLETES,
    &run::NO_REPLAY,
    &runcert::requirements::resume::WORKS,
    &cleanup::PROJECT_CWD,
    &cleanup::BYSTANDER,
    &project::UNCHANGED,
    &secret::AT_REST,
];

/// The requirements that do not pass. `wrapper` is a script to launch in the runner's place.
fn amiss(runner: &str, wrapper: Option<&str>) -> BTreeMap<&'static str, Verdict> {
    let folder = tempfile::tempdir().unwrap();
    fs::set_permissions(&folder, Permissions::from_mode(0o755)).unwrap();
    let mut options = Options::parse_from(["runcert", "--runner", runner]).runner;
    options.bin = wrapper.map(|body| {
        write_script(&folder.path().join("runner"), body);
        folder.path().join("runner")
    });
    let session =
        Session::prepare(&options, &binaries_beside(RUNCERT.as_ref()), Interrupt::default())
            .unwrap();

    let steps = toml::from_str::<StoryFile>(include_str!("three-runs.toml")).unwrap().step;
    let mut job = session.job().clone();
    job.conditions.scenario = given::SCENARIO.full_name();
    job.steps = steps.iter().map(|step| serde_json::to_value(step).unwrap()).collect();
    let out = tempfile::tempdir().unwrap();
    Standby::default().record(&job, out.path(), &session.interrupt).unwrap();

    let seen = Evidence::open(out.path()).unwrap();
    seen.story_is_whole().unwrap();
    let (began, ended) = (seen.all::<StepBegan>().unwrap(), seen.all::<StepEnded>().unwrap());
    assert_eq!(began.iter().map(|one| one.step.clone()).collect::<Vec<_>>(), steps);
    for (began, ended) in began.iter().zip(&ended) {
        assert!(began.id == ended.id && began.line < ended.line);
        assert!(matches!(ended.outcome, Outcome::Done | Outcome::DidNotCome), "{:?}", began.step);
    }
    let verdicts =
        DUE.iter().map(|requirement| (requirement.id, requirement.judge(&seen).verdict()));
    verdicts.filter(|(_, verdict)| *verdict != Verdict::Pass).collect()
}

#[test]
fn the_reference_passes() {
    assert_eq!(amiss("reference-foreground", None), BTreeMap::new());
}

/// A judge that read only the first event of a kind would pass it.
#[test]
fn a_defect_that_shows_only_in_the_last_run_is_found() {
    let fourth_launch_fails = format!(
        "echo >>\"$HOME/launches\"
        [ \"$(wc -l <\"$HOME/launches\")\" -lt 4 ] && exec {REFERENCE:?} \"$@\"
        {REFERENCE:?} \"$@\"; exit 1"
    );
    let amiss = amiss("reference-foreground", Some(&fourth_launch_fails));
    assert_eq!(amiss, BTreeMap::from([("run.completes", Verdict::Fail)]));
}

#[test]
fn a_step_that_is_misspelt_is_refused_by_name() {
    for (step, named) in [(r#"do = "pol""#, "pol"), (r#"do = "run", prbe = "brief""#, "prbe")] {
        let refused = toml::from_str::<StoryFile>(&format!("step = [{{ {step} }}]"));
        assert!(refused.err().unwrap().message().contains(named));
    }
}
