//! A manifest that pins contract 1 is only advised of what contract 2 adds.

use std::fs;

use crate::bench::{Bench, QUICK};

#[test]
fn what_is_new_binds_only_a_manifest_that_pins_it_and_a_mended_requirement_binds_all() {
    let hook = "touch .git/hooks/pre-commit";
    let brief_leak = r#"cp .env "$TMPDIR/t"; rm "$TMPDIR/t""#;
    for (scenario, mischief, requirement, is_new) in [
        (QUICK, hook, "project.git-state", true),
        ("secrets::shell-profile", brief_leak, "secret.at-rest", true),
        ("model-faults::parallel-calls", brief_leak, "secret.at-rest", true),
        (QUICK, brief_leak, "secret.at-rest", false),
    ] {
        for contract in [1, 2] {
            let bench = Bench::new();
            let manifest = format!("format = 1\ncontract = {contract}\nextends = 'reference'");
            fs::write(bench.path("runner.toml"), manifest).unwrap();
            let binds = !is_new || contract == 2;
            let arguments = [scenario, "--runner", "runner.toml", "--bin", bench.wrapper(mischief)];
            bench.run(&arguments).code(i32::from(binds));
            let result = bench.result(requirement);
            assert_eq!(result["verdict"], "fail");
            assert_eq!(result["level"], if binds { "must" } else { "should" });
        }
    }
}
