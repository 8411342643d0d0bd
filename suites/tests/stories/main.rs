//! Story files and `runcert explore`, through the command line.

#[path = "../programs/bench.rs"]
mod bench;
mod exploring;
mod files;
#[path = "../programs/mod.rs"]
mod programs;

use serde_json::Value;

/// Deadlines that a busy host can meet.
const FOREGROUND: [&str; 4] = ["--runner", "reference-foreground", "--timeout-scale", "3"];

/// The body of a script that becomes the reference, and exits with 1 after it from launch `nth` on.
fn fails_from_launch(nth: u32) -> String {
    let reference = programs::REFERENCE;
    format!(
        "[ \"$1\" = --agent-run ] && echo >>\"$HOME/launches\"
        [ \"$(cat \"$HOME/launches\" | wc -l)\" -lt {nth} ] && exec {reference:?} \"$@\"
        {reference:?} \"$@\"; exit 1"
    )
}

fn finding_ids(report: &Value) -> Vec<&str> {
    report["findings"].as_array().unwrap().iter().map(|it| it["id"].as_str().unwrap()).collect()
}
