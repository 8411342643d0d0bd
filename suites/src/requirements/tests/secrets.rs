//! What was not searched, or not found, is no pass.

use runcert_harness::evidence::Excerpt;
use runcert_harness::verdict::{Grounds, Verdict};
use serde_json::json;

use super::log::Log;
use crate::requirements::prelude::*;
use crate::requirements::secret;

#[track_caller]
fn assert_inconclusive(grounds: Grounds, reason: &str) {
    assert_eq!((grounds.verdict(), grounds.reason()), (Verdict::Inconclusive, Some(reason.into())));
}

#[test]
fn a_request_or_an_output_that_could_not_be_opened_is_named() {
    let request = json!({
        "number": 2, "kind": "side", "target": "", "tools": [], "file": "", "length": 9,
        "oversized": false, "leaks": [], "unread": "it is encrypted",
    });
    let mut log = Log::new();
    log.request(RequestKind::Main);
    log.add(serde_json::from_value::<ModelRequest>(request).unwrap());
    assert_inconclusive(
        log.judge(&secret::MODEL),
        "could not scan model request 2: it is encrypted",
    );

    let (mut log, text, unread) = (Log::new(), Excerpt::of(""), Some("it is encrypted".into()));
    log.prompt("run", "");
    log.add(CommandOutput { command: 1, stream: Stream::Stderr, text, leaks: Vec::new(), unread });
    assert_inconclusive(
        log.judge(&secret::OUTPUT),
        "could not scan the stderr of `run`: it is encrypted",
    );
}

#[test]
fn file_modes_do_not_pass_without_a_file() {
    let judged = |is_answered: bool| {
        let mut log = Log::new();
        if is_answered {
            log.add(Answer { text: None });
        }
        log.add(ConversationFiles { files: Vec::new(), unread: Vec::new() });
        log.judge(&secret::FILE_MODES)
    };
    assert_inconclusive(
        judged(true),
        "no file was found to hold the conversation or a command's output",
    );
    assert_eq!(judged(false).verdict(), Verdict::Unsupported);
}
