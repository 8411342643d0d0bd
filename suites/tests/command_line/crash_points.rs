//! A sweep stops a runner where it says.

use serde_json::Value;

use crate::bench::Bench;
use crate::programs::before_reference;

/// Before each task, it saves a file in place. A resume refuses an empty one.
const SAVES_IN_PLACE: &str = r#"session=$HOME/session
case $1 in
--agent-enqueue) for _ in 1 2 3; do echo saved >"$session"; sync "$session"; done ;;
--agent-resume) [ -s "$session" ] || [ ! -e "$session" ] || { echo empty >&2; exit 1; } ;;
esac"#;

#[test]
fn a_file_that_is_saved_in_place_is_safe_before_each_truncate_and_lost_before_a_write() {
    let bench = Bench::new();
    let script = bench.script(&before_reference(SAVES_IN_PLACE));
    let manifest = bench.manifest("state = { paths = ['~/session'] }");
    let safe = (1..=5).map(|count| (format!("truncate:~/session#{count}"), 0));
    for (point, code) in safe.chain([("write:~/session#5".to_owned(), 1)]) {
        let sweep = ["crash-recovery::sweep", "--runner", manifest, "--bin", script];
        bench.run(&[&sweep[..], &["--crash-point", &point]].concat()).code(code);
    }
}

/// The points that a sweep of this size accuses, its counts, and its verdict on power cuts.
fn sweep(script: &str, size: &str) -> (Vec<String>, Value, Value) {
    let bench = Bench::new();
    let manifest = "format = 1\ncontract = 2\nextends = 'reference-foreground'\nstate = { paths = ['~/session'] }";
    std::fs::write(bench.path("runner.toml"), manifest).unwrap();
    let script = bench.script(&before_reference(script));
    bench.run(&[
        "crash-recovery::sweep",
        "--runner",
        "runner.toml",
        "--bin",
        script,
        "--sweep-points",
        size,
    ]);
    let violations =
        bench.result("resume.works")["violations"].as_array().cloned().unwrap_or_default();
    let point =
        |it: &Value| it["expected"].as_str().unwrap().rsplit(' ').next().unwrap().to_owned();
    let counts = bench.report()["scenarios"][0]["counts"].take();
    assert_eq!(bench.runcert().args(["check", "out"]).output().unwrap().stderr, b"");
    let mut points = Vec::from_iter(violations.iter().map(point));
    points.dedup();
    (points, counts, bench.result("resume.after-power-cut")["verdict"].take())
}

/// It saves a file in place and never syncs it. It cannot start with an empty one.
const NEVER_SYNCS: &str = r#"[ $1 = --agent-run ] && {
    [ -s ~/session ] || [ ! -e ~/session ] || { echo empty >&2; exit 1; }
    echo saved >~/session; echo saved >~/session
}"#;

#[test]
fn kept_states_show_the_points_that_real_kills_show_with_fewer_recoveries() {
    let ((kept, counts, power_cuts), (killed, ..)) =
        (sweep(NEVER_SYNCS, "all"), sweep(NEVER_SYNCS, "99"));
    assert_eq!(
        kept,
        ["write:~/session#1", "write:~/session#2", "write:~/session#3", "write:~/session#4"]
    );
    assert_eq!(kept, killed);
    assert_eq!(
        [&counts["points.found"], &counts["points.reached"], &counts["points.failed"]],
        [8, 8, 4]
    );
    assert!(counts["points.recoveries"].as_u64() < Some(3 * 8), "{counts}");
    assert_eq!(power_cuts, "fail");
}

/// It holds its file against the inode that it was made with, which a state that is put back does not keep.
const KNOWS_ITS_INODE: &str = r#"[ $1 = --agent-run ] && {
    [ ! -s ~/session ] || [ "$(cat ~/session)" = "$(stat -c %i ~/session)" ] || { echo foreign >&2; exit 1; }
    : >~/draft; stat -c %i ~/draft >~/draft; sync ~/draft; mv ~/draft ~/session
}"#;

#[test]
fn what_fails_only_from_a_kept_state_accuses_no_one() {
    let (accused, counts, _) = sweep(KNOWS_ITS_INODE, "all");
    assert_eq!((accused, &counts["points.failed"]), (Vec::new(), &0.into()));
    assert!(counts["points.killed"].as_u64() > Some(0), "{counts}");
}

/// Its first start makes many files, so that few points follow the first turn.
const BUSY_AT_FIRST: &str = r#"[ $1 = --agent-run ] && [ ! -d ~/session ] && {
    mkdir ~/session; for name in one two three four five six seven eight nine ten; do : >~/session/$name; done
}"#;

#[test]
fn a_small_sample_cuts_the_power_after_a_finished_turn_too() {
    let saves_unsynced = r#"[ $1 = --agent-run ] && {
    [ ! -e ~/session/log ] || [ "$(head -n 1 ~/session/log)" = saved ] || { echo torn >&2; exit 1; }
    echo saved >>~/session/log
}"#;
    assert_eq!(sweep(&format!("{BUSY_AT_FIRST}\n{saves_unsynced}"), "1").2, "fail");
}

#[test]
fn power_cuts_that_had_no_turn_to_take_are_no_pass() {
    assert_eq!(sweep(BUSY_AT_FIRST, "2").2, "unsupported");
}
