//! Public functions that `runcert` itself does not call, as another program would call them.

use std::fs;
use std::path::Path;

use clap::Parser;
use runcert::run::{Options, Session, binaries_beside};
use runcert_harness::cell::{Interrupt, Supervisor};
use runcert_harness::evidence::Evidence;
use runcert_harness::project::{Dotenv, Project};
use runcert_scenarios::version;

use crate::programs::RUNCERT;

#[test]
fn a_supervisor_without_a_standby_leaves_whole_evidence() {
    let (options, binaries) =
        (Options::parse_from(["runcert", "--runner=reference"]), binaries_beside(RUNCERT.as_ref()));
    let session = Session::prepare(&options.runner, &binaries, Interrupt::default()).unwrap();
    let mut job = session.job().clone();
    job.cast.scenario = version::SCENARIO.full_name();

    let out = tempfile::tempdir().unwrap();
    let folder = out.path().join("version");
    Supervisor::record(&job, &folder, &session.interrupt).unwrap();

    let evidence = Evidence::open(&folder).unwrap();
    assert_eq!(evidence.cast().scenario, "runner::version");
    evidence.story_is_whole().unwrap();
}

#[test]
fn a_seeded_project_is_committed_and_its_fingerprint_names_what_changed() {
    let folder = tempfile::tempdir().unwrap();
    let project = Project::seed(folder.path(), Path::new("probe"), Dotenv::Ignored).unwrap();
    assert!(folder.path().join(".git/refs/heads/main").is_file());

    let before = project.fingerprint();
    fs::write(folder.path().join(".env"), "").unwrap();
    let mut changed = project.fingerprint();
    changed.retain(|name, state| before[name] != *state);
    assert_eq!(Vec::from_iter(changed.into_keys()), [".env"]);
}
