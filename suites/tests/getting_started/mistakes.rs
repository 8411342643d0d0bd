//! Each kind of mistake gives its file, line, key and a suggestion.

use predicates::str::contains;

use crate::{EXTENDING, as_saved_on_windows, folder_with, load, runcert};

/// What is written, where the error says it is, and what else it says.
type Case = (&'static str, &'static str, &'static str);

const AFTER_EXTENDING: &[Case] = &[
    ("name = my-runner", "4: name", "straight quotes"),
    ("name = \u{201c}mine\u{201d}", "4: name", "straight quotes"),
    ("name =\u{a0}'a'", "4: name", "no-break space"),
    ("name = 'a'\nname = 'b'", "5: name", "only one"),
    ("[results]\noutput = { regex = \"\\d\" }", "5: output", "single quotes"),
    ("progam = 'x'", "4: progam", "did you mean `program`?"),
    ("[tools.run]\n\nnmae = 'x'", "6: tools.run.nmae", "did you mean `name`?"),
    ("[commands]\napi = 'messages'", "5: commands.api", "above the first [table]"),
    ("api = 'chat_completions'", "4: api", "did you mean `chat-completions`?"),
    ("[behaviour]\nstop = 'x'", "5: behaviour.stop", "one of: terminate, interrupt"),
    ("[commands]\nrun = 'go {{task}}'", "5: commands.run", "write a list"),
    ("[commands]\nrun = [\n'a',\n7,\n]", "7: commands.run[1]", "text in quotes"),
    ("[commands]\nrun = [\n'a',\n'{{tsak}}',\n]", "7: commands.run[1]", "did you mean `task`?"),
    ("[commands]\nrun = ['{{argv}}']", "5: commands.run[0]", "no variable `argv` here"),
    ("[commands]\nrun = ['{{task|shel}}']", "5: commands.run[0]", "did you mean `shell`?"),
    ("[commands]\nsession = '/id'", "5: commands.session", "write an extractor"),
    ("[commands]\nsession = { pointer = 'id' }", "5: commands.session", "write \"/id\""),
    ("[commands]\nsession = { regex = '(' }", "5: commands.session.regex", "unclosed group"),
    ("[tools.poll]\nkeep.regex = { regex = '(' }", "5: tools.poll.keep.regex.regex", "unclosed"),
    ("[results]\nended = { regex = 7 }", "5: results.ended.regex", "text in quotes"),
    ("[env]\nDEBUG = 1", "5: env.DEBUG", "text in quotes"),
    ("[env]\n'A=B' = ''", "5: env.\"A=B\"", "NAME = "),
    ("[env]\nregex = '{{hom}}'", "5: env.regex", "did you mean `home`?"),
    ("[deadlines]\nstep_s = '5'", "5: deadlines.step_s", "whole number"),
    ("[deadlines]\nstep_s = -1", "5: deadlines.step_s", "whole number"),
    ("[deadlines]\nstep_s = 0", "5: deadlines.step_s", "1 or more"),
    ("program = ' '", "4: program", "empty"),
    ("[tools.run]\narguments = '{{command}}'", "5: tools.run.arguments", "write a table"),
    (
        "[tools.run]\narguments = { a = 'ls' }",
        "5: tools.run.arguments",
        "`{{command}}` or `{{argv}}`",
    ),
    ("[tools.stdin]\narguments = {}", "5: tools.stdin.arguments", "`{{input}}`"),
    ("[files.a.json]\n'{{hom}}' = 1", "5: files.a.json.\"{{hom}}\"", "did you mean `home`?"),
    ("[files.a.json]\nday = 2020-01-01", "5: files.a.json.day", "in quotes"),
    ("[files.a]\ntext = ''\njson = {}", "4: files.a", "`text`, `json` or `toml`"),
    ("[files.a]\ntxt = ''", "4: files.a", "did you mean `text`?"),
    ("[files]\n'../a'.text = ''", "5: files.\"../a\"", "`~/PATH`"),
    ("[files]\n'/a'.text = ''", "5: files.\"/a\"", "`~/PATH`"),
    ("[files]\n'~//a'.text = ''", "5: files.\"~//a\"", "`~/PATH`"),
    ("[files]\n'{{home}}/a'.text = ''", "5: files.\"{{home}}/a\"", "`~/PATH`"),
    ("[files]\n'./.env'.text = ''", "5: files.\"./.env\"", "writes this file itself"),
    ("[terminal]\nready = '(> '", "5: terminal.ready", "unclosed group"),
    ("[terminal.dialog]\nshows = '(y'\nkeys = 'y'", "5: terminal.dialog.shows", "unclosed group"),
    ("[mcp]\narguments = { a = 1 }", "5: mcp.arguments", "`{{input}}`"),
    ("[own_worktree]", "4: own_worktree", "it changes nothing"),
    ("[terminal]\nready = '>?'", "5: terminal.ready", "blank screen"),
    ("[acp]\ncommand = ['{{progam}}']", "5: acp.command[0]", "did you mean `program`?"),
    ("driver = 'acp'\nwithout = ['acp']", "4: driver", "add `[acp]`"),
    ("without = ['tools.stdn']", "4: without", "did you mean `tools.stdin`?"),
    ("\nwithout = ['daemon.pid']", "5: daemon", "add `pid`"),
    ("\nwithout = ['api']", "5: tools", "set `api`"),
    ("without = ['ledger']", "4: daemon", "set `daemon.idle`"),
];

const WHOLE_FILES: &[Case] = &[
    ("", "1: format", "`format = 1`"),
    ("format = 1\ncontract = 99", "2: contract", "newer runcert"),
    ("format = 1\ncontract = 1\nname = 'a'", "1: (top level)", "add `program`"),
    ("format = 1\ncontract = 1\nextends = 'refrence'", "3: extends", "did you mean `reference`?"),
    ("format = 1\ncontract = 1\nwithout = ['a']", "3: without", "add `extends`"),
    ("format = 1\ncontract = 1\n[tools.run]\nname = 'a'", "3: tools.run", "add `arguments`"),
];

#[test]
fn each_is_placed_and_explained_however_the_file_was_saved() {
    let mut wrong = Vec::new();
    for (head, cases) in [(EXTENDING, AFTER_EXTENDING), ("", WHOLE_FILES)] {
        for (text, place, words) in cases {
            let clean = format!("{head}{text}\n");
            for saved in [as_saved_on_windows(&clean), clean] {
                let said =
                    load(saved).map_or_else(|error| error.to_string(), |_| "it loads".into());
                if !said.contains(&format!("m.toml:{place}: ")) || !said.contains(words) {
                    wrong.push(format!("{text:?} gives: {said}"));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_file_that_is_not_utf8_or_too_large_is_refused_as_that() {
    let said = load(b"format = 1\nname = 'caf\xe9'\n").unwrap_err().to_string();
    assert!(said.ends_with("m.toml: line 2 is not UTF-8 text; save the file as UTF-8"), "{said}");
    // The limit falls inside a character.
    let said = load("\u{e9}".repeat(1 << 20)).unwrap_err().to_string();
    assert!(said.contains("larger than the limit of 1 MiB"), "{said}");
}

#[test]
fn the_command_line_exits_with_2_and_obeys_no_control_character() {
    let folder = folder_with(format!("{EXTENDING}api = \"\\u001b[2J\"\n"));
    let refused = runcert(folder.path()).args(["run", "--runner", "m.toml"]).assert().code(2);
    refused.stderr(contains("error: m.toml:4: api: unknown variant `\\u{1b}[2J`"));
}
