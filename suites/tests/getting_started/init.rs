use std::fs;

use predicates::prelude::*;
use predicates::str::contains;

use crate::{folder_with, load, runcert};

#[test]
fn it_writes_a_manifest_that_loads_and_names_the_next_step() {
    let folder = tempfile::tempdir().unwrap();
    let written = runcert(folder.path()).arg("init").assert().success();
    written.stdout(contains("runcert doctor --runner runcert.toml"));
    let manifest = load(fs::read(folder.path().join("runcert.toml")).unwrap()).unwrap();
    assert_eq!(manifest.name, "my-runner");

    let checked = runcert(folder.path()).args(["doctor", "--runner", "runcert.toml"]).assert();
    checked.code(2).stdout(contains("isolation: ")).stderr(contains("`./my-runner` is missing"));
}

#[test]
fn it_overwrites_no_file_and_follows_no_link() {
    let folder = folder_with("mine");
    std::os::unix::fs::symlink("elsewhere", folder.path().join("link.toml")).unwrap();
    for name in ["m.toml", "link.toml"] {
        runcert(folder.path()).args(["init", name]).assert().code(2).stderr(contains("exists"));
    }
    assert_eq!(fs::read_to_string(folder.path().join("m.toml")).unwrap(), "mine");
    assert!(!folder.path().join("elsewhere").exists());
}

#[test]
fn completions_offer_flags_and_no_hidden_command() {
    for shell in ["bash", "zsh", "fish"] {
        let printed =
            runcert(&std::env::temp_dir()).args(["completions", shell]).assert().success();
        printed.stdout(contains("timeout-scale").and(contains("supervise").not()));
    }
}
