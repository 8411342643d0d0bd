//! What a manifest means does not depend on how or where it was saved.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use predicates::str::contains;
use runcert_manifests::MANIFESTS;
use serde_json::{Value, json};

use crate::{EXTENDING, as_saved_on_windows, load, runcert};

fn meaning(text: &str) -> Value {
    json!(load(text).unwrap_or_else(|error| panic!("{error}")))
}

#[test]
fn crlf_a_bom_and_utf16_change_nothing() {
    let with_lines = format!("{EXTENDING}[files.notes]\ntext = '''\none\ntwo\n'''\n");
    assert_eq!(meaning(&with_lines)["files"]["notes"]["text"], "one\ntwo\n");
    for text in MANIFESTS.iter().map(|(_, text)| *text).chain([with_lines.as_str()]) {
        let windows = as_saved_on_windows(text);
        assert_eq!(meaning(&windows), meaning(text));
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            let utf16 = Vec::from_iter(windows.encode_utf16().flat_map(order));
            assert_eq!(json!(load(utf16).unwrap()), meaning(text));
        }
    }
}

#[test]
fn extending_merges_tables_and_replaces_what_is_whole() {
    let own = "without = ['tools.stdin']\nenv.regex = 'mine'\nresults.ended.regex = 'over'\n\
               tools.run.arguments = { line = '{{command}}' }\n";
    let manifest = meaning(&format!("{EXTENDING}{own}"));
    assert_eq!(manifest["tools"]["stdin"], Value::Null);
    assert_eq!(manifest["env"]["AGENT_API_KEY"], "{{api_key}}");
    assert_eq!(manifest["results"]["ended"], json!({"pointer": null, "regex": "over"}));
    assert_eq!(manifest["tools"]["run"]["name"], "command_run");
    assert_eq!(manifest["tools"]["run"]["arguments"], json!({"line": "{{command}}"}));
}

#[test]
fn an_inherited_file_can_be_edited_or_given_in_another_form() {
    let file = |own: &str| {
        let text = format!("format = 1\ncontract = 1\nextends = 'codex-unsandboxed'\n{own}");
        meaning(&text)["files"]["~/.codex/config.toml"].clone()
    };
    assert_eq!(file("files.'~/.codex/config.toml'.text = 'mine'"), json!({"text": "mine"}));
    let edited = file("without = ['files.~/.codex/config.toml.toml.model']");
    assert_eq!(edited["toml"]["model"], Value::Null);
    assert_eq!(edited["toml"]["sandbox_mode"], "danger-full-access");
}

#[test]
fn paths_start_at_the_file_and_a_value_stays_text_in_a_real_cell() {
    let root = tempfile::tempdir().unwrap();
    let name = "r\u{e9}sum\u{e9} \u{65e5} $(x) 'q' {{task}}";
    let (folder, elsewhere) = (root.path().join(name), root.path().join("elsewhere"));
    for made in [&folder, &elsewhere] {
        fs::create_dir(made).unwrap();
    }
    let script = folder.join("mon \u{e9}cho");
    fs::write(&script, "#!/bin/sh\neval \"set -- $1\"\nprintf '%s: %s' $# \"${1##*/}\"\n").unwrap();
    for path in [&script, root.path()] {
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
    let manifest = "format = 1\ncontract = 1\nname = 'n'\nprogram = 'mon \u{e9}cho'\n\
                    commands.version = ['{{manifest_dir|shell}}']\n";
    fs::write(folder.join("m.toml"), as_saved_on_windows(manifest)).unwrap();
    let file = format!("../{name}/m.toml");
    let checked = runcert(&elsewhere).args(["doctor", "--runner", &file]).assert();
    checked.stdout(contains(format!("printed: 1: {name}\n")));
}
