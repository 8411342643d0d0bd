//! A manifest that takes a runner's own words for output, and never sees a process end.

use std::fs;

use crate::bench::Bench;

#[test]
fn polling_ends_although_every_result_seems_to_bring_output() {
    let bench = Bench::new();
    let manifest = bench.manifest("without = ['results.output']\nresults.ended.regex = 'never'");
    for scenario in ["natural-exit", "output-limit"] {
        bench.run(&[&format!("process-session::{scenario}"), "--runner", manifest]);
        let saved = bench.path(&format!("out/evidence/process-session/{scenario}/model"));
        let requests = fs::read_dir(saved).unwrap().count();
        assert!((4..120).contains(&requests), "{scenario}: {requests}");
    }
}
