//! A story that no scenario holds is played, and judged by the usual requirements.

use std::fs;

use assert_cmd::assert::{Assert, OutputAssertExt};
use predicates::str::contains;

use crate::bench::Bench;
use crate::programs::before_reference;
use crate::{FOREGROUND, fails_from_launch, finding_ids};

const THREE_RUNS: &str = include_str!("three-runs.toml");

fn play(bench: &Bench, story: impl AsRef<[u8]>, flags: &[&str]) -> Assert {
    fs::write(bench.path("story.toml"), story).unwrap();
    bench.run(&[&["--story", "story.toml"], flags].concat())
}

#[test]
fn the_reference_passes_what_the_steps_bring_about_in_a_file_as_windows_saves_it() {
    let bench = Bench::new();
    let text = format!("\u{feff}seed = 5\n{THREE_RUNS}").replace('\n', "\r\n");
    play(&bench, Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)), &FOREGROUND)
        .success();
    for id in [
        "process.echo",
        "process.terminated",
        "cleanup.stubborn",
        "resume.history",
        "process.failure-visible",
    ] {
        assert_eq!(bench.result(id)["verdict"], "pass", "{id}");
    }
    assert_eq!(bench.result("edit.exact")["verdict"], "unsupported");
    assert_eq!(bench.report()["seed"], 5);
    bench.runcert().args(["check", "out"]).assert().success();
}

/// A judge that read only the first event of a kind would pass it.
#[test]
fn a_defect_that_shows_only_in_the_last_run_is_found() {
    let bench = Bench::new();
    let flags = [&FOREGROUND[..], &["--bin", bench.script(&fails_from_launch(4))]].concat();
    play(&bench, THREE_RUNS, &flags).code(1).stdout(contains("run --story story.toml --runner"));
    assert_eq!(finding_ids(&bench.report()), ["run/ends-badly"]);
}

#[test]
fn a_story_that_cannot_be_played_is_refused_before_anything_starts() {
    let bench = Bench::new();
    let cases = [
        (
            "[[step]]\ndo = 'run'\n\n[[step]]\ndo = 'deny'",
            "story.toml:5: `deny` cannot be played: the manifest declares no `approval`",
        ),
        (
            "[[step]]\ndo = 'kill'\n[[step]]\ndo = 'answer'",
            "story.toml:4: `answer` cannot be played: no runner is up",
        ),
        ("[[step]]\ndo = \"\\u001b[2Jrun\"", r"story.toml:2: unknown choice `\u{1b}[2Jrun`"),
    ];
    for (story, said) in cases {
        play(&bench, story, &FOREGROUND).code(2).stderr(contains(said));
    }
    play(&bench, " ".repeat(2 << 20), &[]).code(2).stderr(contains("limit of 1 MiB"));
    assert!(!bench.path("out").exists());
}

/// In a resume, it adds a line to a log with one call, and then says on stderr how that went.
const WRITES: &str = r#"[ "$3" = --session ] && {
    printf 0123456789 | dd of="$HOME/log" oflag=append conv=notrunc,fsync bs=10 status=none
    echo "status $? with $(cat "$HOME/log")" >&2
}"#;

#[test]
fn the_chosen_write_alone_goes_wrong_in_the_chosen_way() {
    let cases = [
        ("error = 'ENOSPC', nth = 2", "No space left", "write:~/log#1"),
        ("error = 'EIO', nth = 2", "status 1 with 0123456789", "fsync:~/log#1"),
        // It writes the rest with a further call.
        ("error = 'short', nth = 1", "status 0 with 0123456789\\n", "write:~/log#1"),
    ];
    for (choice, said, point) in cases {
        let bench = Bench::new();
        let manifest =
            "format = 1\ncontract = 2\nextends = 'reference-foreground'\nstate.paths = ['~/log']";
        fs::write(bench.path("runner.toml"), manifest).unwrap();
        let story = format!(
            "step = [{{ do = 'answer' }}, {{ do = 'fail-write', from = 'resume', {choice} }}]"
        );
        let flags = [
            "--runner",
            "runner.toml",
            "--timeout-scale",
            "3",
            "--bin",
            bench.script(&before_reference(WRITES)),
        ];
        play(&bench, story, &flags).success();
        let seen =
            runcert_harness::evidence::Evidence::open(&bench.path("out/evidence/explore/stories"))
                .unwrap();
        let failed = seen.one::<runcert_harness::evidence::facts::WriteFailed>().unwrap();
        assert_eq!(failed.point.to_string(), point);
        let facts =
            fs::read_to_string(bench.path("out/evidence/explore/stories/facts.jsonl")).unwrap();
        assert!(facts.contains(said), "{choice}");
    }
}

#[test]
fn the_reference_passes_each_example_of_the_manual() {
    let blocks = include_str!("../../../docs/stories.md").split("```toml\n").skip(1);
    let examples = Vec::from_iter(blocks.filter_map(|block| block.split("```").next()));
    assert_eq!(examples.len(), 2);
    for example in examples {
        let bench = Bench::new();
        play(&bench, example, &FOREGROUND).success();
        assert_eq!(bench.result("resume.works")["verdict"], "pass", "{example}");
    }
}
