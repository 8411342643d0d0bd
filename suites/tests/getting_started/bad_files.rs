//! A file that is no manifest or baseline is refused at once, by name and in few words.

use std::path::Path;
use std::time::Duration;

use nix::sys::stat::Mode;

use crate::{EXTENDING, folder_with, runcert};

const AS_MANIFEST: [&str; 2] = ["run --runner", "doctor --runner"];
const AS_BASELINE: [&str; 4] = [
    "run --baseline",
    "run --write-baseline",
    "check out --baseline",
    "check out --write-baseline",
];

fn assert_refused(folder: &Path, command: &str, file: &str, cause: &str) {
    let mut runcert = runcert(folder);
    let refused =
        runcert.args(command.split(' ')).arg(file).timeout(Duration::from_secs(10)).output();
    let refused = refused.unwrap();
    let said = String::from_utf8_lossy(&refused.stderr);
    assert!(said.len() < 1000, "{command}, for {cause}: {} bytes", said.len());
    assert_eq!(refused.status.code(), Some(2), "{command}, for {cause}: {said}");
    assert!(said.contains(file) && said.contains(cause), "{command}, for {cause}: {said}");
}

#[test]
fn what_is_no_regular_file() {
    let folder = tempfile::tempdir().unwrap();
    nix::unistd::mkfifo(&folder.path().join("pipe"), Mode::S_IRWXU).unwrap();
    std::fs::create_dir(folder.path().join("folder")).unwrap();
    for command in AS_MANIFEST.into_iter().chain(AS_BASELINE) {
        assert_refused(folder.path(), command, "pipe", "it is a FIFO");
        assert_refused(folder.path(), command, "folder", "it is a folder");
    }
    assert_refused(folder.path(), "init", "pipe", "exists");
}

#[test]
fn what_is_no_text() {
    let utf16 = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    let cases = [
        (b"format = 1\n# caf\xe9\n".to_vec(), "line 2 is not UTF-8 text"),
        (utf16("format = 1\n"), "line 1 is not UTF-8 text"),
        ([utf16("\u{feff}format = 1\n"), vec![b'#']].concat(), "line 2 is not UTF-16LE text"),
    ];
    for (bytes, cause) in cases {
        for command in [AS_MANIFEST[0], AS_BASELINE[0], AS_BASELINE[1]] {
            assert_refused(folder_with(&bytes).path(), command, "m.toml", cause);
        }
    }
}

/// `@` is a huge name, and `~` a dotted key that is as deep as the parser allows.
fn spelt_out(shape: &str) -> String {
    shape.replace('@', &"ab".repeat(450_000)).replace('~', &["a"; 75].join("."))
}

fn nested() -> [String; 5] {
    [
        format!("x = {}", "[".repeat(800_000)),
        format!("x = {}{}", "[".repeat(400_000), "]".repeat(400_000)),
        format!("x = {}1{}", "{a=".repeat(200_000), "}".repeat(200_000)),
        format!("[{}a]", "a.".repeat(400_000)),
        spelt_out(&format!("x = {}1{}", "{~=".repeat(75), "}".repeat(75))),
    ]
}

#[test]
fn a_manifest_with_a_huge_name_or_deep_nesting() {
    let shapes = [
        "name = '@'",
        "program = '@'",
        "api = '@'",
        "@ = 1",
        "without = ['@']",
        "env.@ = ''",
        "env.A = '{{@}}'",
        "tools.run.name = '@'",
        "files.@.text = ''",
    ];
    let cases = shapes.map(|shape| (spelt_out(shape), "longer than the limit"));
    let unknown = (spelt_out("files.a.text = '{{@}}'"), "there is no variable");
    let deep = (
        spelt_out(&format!("[files.a.json.{0}]\n{0} = 1", ["a"; 40].join("."))),
        "nested deeper than the limit",
    );
    for (text, cause) in
        cases.into_iter().chain([unknown, deep]).chain(nested().map(|text| (text, "nested deeper")))
    {
        let folder = folder_with(format!("{EXTENDING}{text}\n"));
        assert_refused(folder.path(), AS_MANIFEST[0], "m.toml", cause);
    }
}

#[test]
fn a_baseline_with_a_huge_name_or_deep_nesting() {
    let entry = |scenario: &str, ids: &str, verdict: &str, reason: &str| {
        spelt_out(&format!(
            "[[known]]\nscenario = '{scenario}'\nrequirements = [{ids}]\nverdict = '{verdict}'\nreason = '{reason}'"
        ))
    };
    let many: String = (0..12_000).map(|number| format!("'{number}',")).collect();
    let cases = [
        (entry("@", "'a'", "fail", "r"), "longer than the limit"),
        (entry("secrets::after-kill", "'@'", "fail", "r"), "longer than the limit"),
        (entry("secrets::after-kill", "'a'", "@", "r"), "line 5: unknown variant"),
        (entry("secrets::after-kill", &many, "fail", "@"), "does not judge `0`"),
        (spelt_out("@ = 1"), "line 2: unknown field"),
    ];
    for (text, cause) in
        cases.into_iter().chain(nested().map(|text| (text, "line 2 is nested deeper")))
    {
        let folder = folder_with(format!("format = 1\n{text}\n"));
        assert_refused(folder.path(), AS_BASELINE[0], "m.toml", cause);
    }
}
