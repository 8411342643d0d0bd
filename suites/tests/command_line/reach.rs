//! What a runner needs of the host is found for its user, or else named.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use assert_cmd::prelude::*;
use predicates::prelude::*;
use predicates::str::contains;
use runcert_harness::project::write_file;
use tempfile::TempDir;

use crate::bench::{Bench, QUICK, stdout};
use crate::programs::{REFERENCE, before_reference, write_script};

fn elsewhere() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::set_permissions(&folder, Permissions::from_mode(0o755)).unwrap();
    folder
}

#[test]
#[ignore = "it needs Python; `cargo xtask ci` runs it"]
fn a_runner_in_a_python_virtual_environment_needs_no_reach() {
    let (bench, place) = (Bench::new(), elsewhere());
    let venv = place.path().join(".venv");
    bench.command("python3").args(["-m", "venv", "--without-pip"]).arg(&venv).assert().success();
    let python = fs::read_dir(venv.join("lib")).unwrap().next().unwrap().unwrap().path();
    let module = format!("import os, sys\nos.execv({REFERENCE:?}, sys.argv)\n");
    write_file(&python.join("site-packages/agent.py"), &module, 0o644).unwrap();
    let script = format!("#!{}/bin/python\nimport agent\n", venv.display());
    write_file(&venv.join("bin/agent"), &script, 0o755).unwrap();
    // As pipx installs it, and as a script for the environment that is active.
    symlink(venv.join("bin/agent"), bench.path("linked")).unwrap();
    write_file(&bench.path("script"), "#!/usr/bin/env python\nimport agent\n", 0o755).unwrap();
    let active = format!("{}/bin:{}", venv.display(), std::env::var("PATH").unwrap());
    for isolation in bench.isolations() {
        bench.run(&[QUICK, "--bin", "linked", "--isolation", isolation]).success();
        let arguments = ["run", QUICK, "--bin", "script", "--isolation", isolation];
        bench.runcert().env("PATH", &active).args(arguments).assert().success();
    }
}

#[test]
fn a_launch_that_fails_for_want_of_a_path_names_it_and_a_line_that_mends_it() {
    let (bench, place) = (Bench::new(), elsewhere());
    let (data, real) = (place.path().join("data"), place.path().join("build/real"));
    write_file(&data, "", 0o644).unwrap();
    write_script(&real, &before_reference(""));
    let silent = before_reference(&format!("cat {} 2>/dev/null || exit 1", data.display()));
    let handing_on = format!("exec {} \"$@\"", real.display());
    for (body, wanted) in [(silent, data), (handing_on, real)] {
        let script = bench.script(&body);
        let line = format!("reach = [{:?}]", wanted.display().to_string());
        for isolation in bench.isolations() {
            let failed = bench.run(&[QUICK, "--bin", script, "--isolation", isolation]).code(3);
            assert!(stdout(&failed).contains(&line), "{}", stdout(&failed));
            let manifest = bench.manifest(&line);
            bench
                .run(&[QUICK, "--bin", script, "--isolation", isolation, "--runner", manifest])
                .success();
        }
        bench.runcert().args(["doctor", "--bin", script]).assert().code(1).stdout(contains(&line));
    }
}

#[test]
fn a_module_beside_a_program_that_comes_alone_is_named() {
    let (bench, home) = (Bench::new(), elsewhere());
    write_file(&home.path().join("helper.py"), "", 0o644).unwrap();
    let importing = r#"ls "$(dirname "$0")" | grep -q helper || { echo "No module named 'helper'" >&2; exit 1; }"#;
    write_script(&home.path().join("runner"), &before_reference(importing));
    let mut run = bench.runcert();
    run.env("HOME", home.path()).args(["run", QUICK, "--bin"]).arg(home.path().join("runner"));
    run.assert()
        .code(3)
        .stdout(contains(format!("reach = [\"{}/helper.py\"]", home.path().display())));
}

#[test]
fn reach_may_name_a_folder_above_the_cells_own() {
    let bench = Bench::new();
    let (script, manifest) =
        (bench.wrapper("ls /var/lib >/dev/null || exit 1"), bench.manifest("reach = ['/var']"));
    bench.run(&[QUICK, "--bin", script, "--runner", manifest]).success();
}

#[test]
fn a_verb_that_fails_for_want_of_a_path_is_not_accused() {
    let (bench, place) = (Bench::new(), elsewhere());
    let real = place.path().join("real");
    write_script(&real, &before_reference(""));
    let script = bench.script(&format!("exec {} \"$@\"", real.display()));
    for scenario in [
        "resource-reconciliation::register",
        "workspace-lifecycle::create",
        "retained-run::admission",
    ] {
        bench.run(&[scenario, "--bin", script]).code(3).stdout(contains("reach = ["));
    }
}

#[test]
fn a_runner_that_fails_for_another_reason_gets_no_such_advice() {
    let bench = Bench::new();
    let script = bench.script("cat /no/such/file; ls /home /tmp /var; exit 1");
    bench.run(&[QUICK, "--bin", script]).code(3).stdout(contains("reach = [").not());
}
