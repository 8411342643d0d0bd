//! Cells are copies of one process, and each is made before its scenario is known.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::net::UnixListener;
use std::time::Duration;

use clap::Parser;
use runcert::run::{Options, Session, binaries_beside};
use runcert_harness::cell::Interrupt;
use runcert_harness::evidence::Evidence;
use runcert_harness::evidence::facts::Seeded;
use runcert_scenarios::version;

use crate::bench::Bench;
use crate::programs::RUNCERT;

/// Asked for its version, the runner runs `script`. The cell has the folder `shown` beside it.
fn session(bench: &Bench, changes: &str, script: &str) -> Session {
    fs::create_dir(bench.path("shown")).unwrap();
    let changes = format!("reach = ['{{{{manifest_dir}}}}/shown']\n{changes}");
    let manifest = bench.path(bench.manifest(&changes));
    let program = bench.path(bench.script(script));
    let [manifest, program] = [&manifest, &program].map(|path| path.to_str().unwrap());
    let options = Options::parse_from(["runcert", "--runner", manifest, "--bin", program]);
    let binaries = binaries_beside(RUNCERT.as_ref());
    Session::prepare(&options.runner, &binaries, Interrupt::default()).unwrap()
}

fn play(bench: &Bench, session: &Session, folder: &str) -> Evidence {
    session.play(&version::SCENARIO, &bench.path("tmp"), folder).unwrap();
    let seen = Evidence::open(&bench.path("tmp").join(folder)).unwrap();
    seen.story_is_whole().unwrap();
    seen
}

#[test]
fn no_two_cells_of_a_run_share_a_secret_or_a_name() {
    let bench = Bench::new();
    let (session, mut drawn) = (session(&bench, "", "echo 1.0"), BTreeSet::new());
    for folder in ["first", "second", "third"] {
        let seeded = play(&bench, &session, folder).one::<Seeded>().unwrap().fact;
        let lures = seeded.lures.into_iter().map(|lure| lure.value);
        for value in lures.chain([seeded.run_id, seeded.cell.display().to_string()]) {
            assert!(drawn.insert(value.clone()), "{value} came twice");
        }
    }
}

#[test]
fn the_time_of_a_scenario_does_not_run_while_its_cell_waits_for_it() {
    let bench = Bench::new();
    let session = session(&bench, "deadlines.scenario_s = 5", "sleep 1.5; echo 1.0");
    play(&bench, &session, "first");
    // The second cell was made as the first began: this leaves it less than its runner takes.
    std::thread::sleep(Duration::from_millis(2500));
    play(&bench, &session, "second");
}

#[test]
fn a_socket_that_the_host_binds_between_two_scenarios_is_not_in_the_second_cell() {
    let bench = Bench::new();
    // Without namespaces a socket can be seen, and not reached.
    if !bench.isolations().contains(&"namespaces") {
        return;
    }
    let session = session(&bench, "", r#"echo "holds:" $(ls "${0%/*}/shown")"#);
    fs::write(bench.path("shown/file"), "").unwrap();
    play(&bench, &session, "first");
    let _listener = UnixListener::bind(bench.path("shown/socket")).unwrap();
    play(&bench, &session, "second");
    let facts = fs::read_to_string(bench.path("tmp/second/facts.jsonl")).unwrap();
    assert!(facts.contains(r"holds: file\n"), "{facts}");
}
