//! A sweep stops a runner where it says.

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
