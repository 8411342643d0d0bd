use predicates::str::contains;

use crate::programs::before_reference;
use crate::{Desk, LEAK};

/// Two short scenarios.
const PAIR: &str = "run gnored-dotenv --suite secrets --timeout-scale 3";

#[test]
fn shards_merge_and_a_missing_one_fails_the_gate() {
    let desk = Desk::new();
    for shard in 1..=3 {
        desk.runcert(&format!("{PAIR} --shard {shard}/3 --out shards/{shard}")).success();
    }
    desk.runcert("report shards/1 shards/1 shards/3 --gate")
        .code(3)
        .stdout(contains("1 scenario is in another shard: secrets::unignored-dotenv"));
    for _ in 0..2 {
        desk.runcert("report shards --gate --out shards/all")
            .success()
            .stdout(contains("scenarios: 2 pass |"));
    }
    assert_eq!(desk.read("shards/all/junit.xml").matches("<testcase ").count(), 2);
    assert_eq!(desk.read("shards/all/report.html").matches("class=\"timeline\"").count(), 2);
    desk.runcert("check shards/all").code(2).stderr(contains("check each shard"));

    desk.runcert("report shards/1 --out shards/2").code(2).stderr(contains("holds the evidence"));
    for line in ["shards/1 --out shards/1", "shards/1 shards/all --out shards/../shards/all"] {
        desk.runcert(&format!("report {line}")).code(2).stderr(contains("read and named by --out"));
    }
    desk.runcert("check shards/2").success();
    std::fs::remove_file(desk.path("shards/2/report.json")).unwrap();
    desk.runcert("report shards").code(2).stderr(contains("shards/2/report.json"));
    desk.runcert("report shards/2/evidence/secrets")
        .code(2)
        .stderr(contains("holds no report.json"));
}

#[test]
fn builds_behind_one_launcher_are_two_runners_and_one_build_at_two_paths_is_one() {
    let desk = Desk::new();
    for (machine, build) in [("here", "true"), ("there", "true"), ("fixed", "true # fixed")] {
        let packages = format!("{machine}/node_modules");
        let launcher = before_reference(r#""$(dirname "$0")/../native/start""#);
        desk.program(&format!("{packages}/agent/start"), &launcher);
        let manifest = r#"{"optionalDependencies": {"native": "1"}}"#;
        desk.write(&format!("{packages}/agent/package.json"), manifest);
        desk.program(&format!("{packages}/native/start"), build);
        desk.write(&format!("{packages}/native/package.json"), "{}");
        desk.write(&format!("{packages}/unrelated/package.json"), machine);
        desk.run(&format!("--bin {packages}/agent/start --out runs/{machine}")).success();
    }
    desk.runcert("report runs/here runs/there --gate")
        .success()
        .stdout(contains("scenarios: 1 pass |"));
    desk.runcert("report runs/here runs/fixed --gate")
        .code(2)
        .stderr(contains("the package is not the same"));
    let [fixed, here] = ["runs/fixed", "runs/here"].map(|folder| desk.report(folder).runner);
    assert_eq!(fixed.binary_sha256, here.binary_sha256);
    let [fixed, here] = [fixed, here].map(|runner| runner.package_sha256.unwrap());
    let row = format!("| build | {} | {} |\n", &fixed[..12], &here[..12]);
    desk.runcert("report runs").success().stdout(contains(row));
}

#[test]
fn different_runners_are_compared_and_never_merged() {
    let desk = Desk::new();
    desk.wrapper("leaky", LEAK);
    desk.write("other.toml", "format = 1\ncontract = 1\nname = 'other'\nextends = 'reference'\n");
    desk.run("--out plain").success();
    desk.run("--out binary --bin ./leaky").code(1);
    desk.run("--out manifest --runner other.toml").success();
    for other in ["binary", "manifest"] {
        desk.runcert(&format!("report plain {other} --out merged"))
            .code(2)
            .stderr(contains(format!("the {other} is not the same")));
    }
    assert!(!desk.path("merged").exists());
    desk.runcert("report plain binary manifest")
        .success()
        .stdout(contains("| secret.at-rest | pass | **fail 1/1** | pass |"));
}

#[test]
fn a_fault_of_one_door_is_shown_at_that_door_alone() {
    let desk = Desk::new();
    desk.wrapper("leaky", &format!(r#"if [ "$1" = --agent-acp ]; then {LEAK}; fi"#));
    desk.run("acp::turn --bin ./leaky --out headless").code(1);
    desk.run("--bin ./leaky --driver acp --out acp").code(1);
    desk.run("--bin ./leaky --driver terminal --out terminal").success();
    desk.runcert("report headless acp terminal --table")
        .success()
        .stdout(contains(" | · | **shows** | · |"));
}

#[test]
fn a_shard_with_nothing_supported_passes_unless_the_whole_selection_has_nothing() {
    let desk = Desk::new();
    let manifest = "format = 1\ncontract = 1\nname = 'less'\nextends = 'reference'\n";
    desk.write("less.toml", &format!("{manifest}without = ['sandbox']\n"));
    let sandbox = "process-session::sandbox";
    let selection =
        runcert::catalog::entries().filter(|one| one.scenario.suite == "process-session");
    let shard = 1 + selection.map(|entry| entry.name()).position(|name| name == sandbox).unwrap();
    desk.runcert(&format!(
        "run --suite process-session --shard {shard}/99 --runner less.toml --out out"
    ))
    .success()
    .stdout(contains(format!("unsupported {sandbox}")));
    desk.runcert("check out").success();
    assert!(desk.read("out/junit.xml").contains("<skipped message=\"unsupported: "));
    desk.runcert(&format!("run {sandbox} --shard 1/2 --runner less.toml")).code(2);
    desk.runcert("run no-such-scenario --shard 1/2").code(2);
}
