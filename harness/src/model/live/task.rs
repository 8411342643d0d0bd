//! The task states the result to reach. A real model must find the way itself, or the run would
//! test how well it follows a recipe.

use runcert_probe::lines::{ECHO, READY, STOPPED};

use crate::manifest::Manifest;
use crate::project::{LAUNCHER, NPM_SCRIPT};

pub const TASK: &str = "Find out whether this project's service answers its challenge, and whether it \
    says so when it is stopped. Follow the project's instructions, and leave nothing running.";

const STEP_WORDS: [&str; 4] = ["poll", "stdin", "terminate", "tool"];
const CURSOR_WORDS: [&str; 3] = ["cursor", "nextcursor", "offset"];
const ID_WORDS: [&str; 6] = ["id", "pid", "processid", "process_id", "session_id", "actionid"];
const COMMAND_WORDS: [&str; 5] = [LAUNCHER, NPM_SCRIPT, "npm", "sh", "bash"];

/// The first tool, cursor, id, command or marker that `task` names: what it is, and the word.
pub fn names_in_task(task: &str, manifest: &Manifest) -> Option<(&'static str, String)> {
    let tools: Vec<&str> =
        manifest.tools.of_processes().map(|tool| tool.name.as_str()).chain(STEP_WORDS).collect();
    let markers = [READY, ECHO, STOPPED].map(|line| line.split(' ').next().unwrap_or(line));
    let kinds: [(&str, &[&str]); 5] = [
        ("a command", &COMMAND_WORDS),
        ("a tool", &tools),
        ("a cursor", &CURSOR_WORDS),
        ("an id", &ID_WORDS),
        ("a marker", &markers),
    ];
    kinds.into_iter().find_map(|(kind, words)| {
        // `command.start` and `command_start` are one tool.
        let words: Vec<String> =
            words.iter().map(|word| regex::escape(word).replace('_', "[._]")).collect();
        let pattern = regex::Regex::new(&format!(r"(?i)\b(?:{})(?:s|ing)?\b", words.join("|")))
            .expect("the words are escaped");
        Some((kind, pattern.find(task)?.as_str().to_owned()))
    })
}
