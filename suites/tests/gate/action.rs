//! The script of the GitHub action, with stand-ins for runcert and jq.

use std::fs::File;
use std::time::SystemTime;

use assert_cmd::Command;

use crate::Desk;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../.github/actions/certify/certify.sh");

#[test]
fn only_the_report_of_this_run_is_published() {
    let desk = Desk::new();
    desk.program("bin/jq", "cat");
    desk.write("out/summary.md", "");
    desk.write("out/report.json", "earlier");
    let report = File::open(desk.path("out/report.json")).unwrap();
    report.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    let outputs_after = |runcert: &str| {
        desk.program("bin/runcert", &format!("{runcert}\nexit 3"));
        desk.write("outputs", "");
        let path = format!("{}:{}", desk.path("bin").display(), std::env::var("PATH").unwrap());
        Command::new(SCRIPT)
            .current_dir(&desk.0)
            .envs([("INPUT_OUT", "out"), ("INPUT_RUNNER", "reference"), ("PATH", path.as_str())])
            .envs([("GITHUB_OUTPUT", "outputs"), ("GITHUB_STEP_SUMMARY", "summary")])
            .assert()
            .code(3);
        desk.read("outputs")
    };
    assert_eq!(outputs_after(""), "");
    assert_eq!(outputs_after("echo new >out/report.json"), "certified=new\nprofiles=new\n");
}
