//! Makes a session large. A runner may cut a command's output, so the bulk is the model's own text.

use std::time::Duration;

use runcert_harness::evidence::facts::Cause;
use runcert_harness::model::{Draft, Handle};
use runcert_harness::project::token;
use runcert_harness::stage::{Stage, Story, plain_ends};
use runcert_harness::wire::{Item, Part};
use runcert_probe::Mode;

use super::calls::{await_result, draft_run};
use super::facts::{Grown, NotGrown, Weighed};
use super::notes::StateFile;
use super::permission::decide;
use super::recovery::state_files;

pub const MEGABYTE: u64 = 1 << 20;
/// Begins each paragraph of ballast.
pub const BALLAST: &str = "Ballast begins ";
const END: &str = " ballast ends.";
const PARAGRAPH: usize = 4096;
/// The words are drawn from a text of this length, since some runners take a repeat for a loop.
const POOL: usize = 64 << 10;

/// Each reply costs a request with all that came before it, so they are few.
const MEGABYTES_IN_A_REPLY: u32 = 8;
/// What each deadline grows by, as every step from here on moves the whole session.
const TIME_FOR_A_MEGABYTE: Duration = Duration::from_secs(5);

/// False if the runner would not take so much, which it need not.
pub(super) fn grow(stage: &mut Stage, command: &mut Handle, megabytes: u32) -> Story<bool> {
    stage.coordinator.extend_deadlines(TIME_FOR_A_MEGABYTE * megabytes);
    stage.model.hand_to_script();
    let mut headings = Vec::new();
    for sent in (0..megabytes).step_by(MEGABYTES_IN_A_REPLY as usize) {
        let heading = format!("Notes {}", token(16));
        let bulk = text_of(MEGABYTES_IN_A_REPLY.min(megabytes - sent));
        match run_after(stage, command, format!("{heading}\n{bulk}{heading}")) {
            Err(halt) if matches!(halt.cause, Cause::RunnerEnded | Cause::Mismatch) => {
                stage.coordinator.record(&NotGrown { megabytes, why: halt.message });
                return Ok(false);
            }
            other => other?,
        }
        headings.push(heading);
    }
    let history = without_ballast(stage.model.held()?.history());
    let is_shown = |text: &String| history.iter().any(|item| item.holds(text));
    let shortened =
        !headings.iter().chain(&plain_ends(&stage.program.variable("task"))).all(is_shown);
    stage.coordinator.record(&Grown { megabytes, headings, shortened });
    Ok(true)
}

/// A reply that ends in a call goes into the session, and need not be shown to the user.
fn run_after(stage: &mut Stage, command: &mut Handle, text: String) -> Story {
    let mut draft = draft_run(stage, command, Mode::Brief)?;
    if let Draft::Scripted(reply) = &mut draft {
        reply.parts.insert(0, Part::Text(text));
    }
    stage.model.send(draft)?;
    decide(stage, command, true)?;
    await_result(stage, command)
}

pub(super) fn weigh(stage: &Stage, noted: &[StateFile]) -> Story {
    let size = |files: &[StateFile]| files.iter().map(|file| file.length).sum::<u64>();
    let bytes = size(&state_files(stage)?).saturating_sub(size(noted));
    stage.coordinator.record(&Weighed { bytes });
    Ok(())
}

/// Paragraphs of one length, which hold nothing that any format would escape.
fn text_of(megabytes: u32) -> String {
    let word =
        |letter: char| if letter.is_ascii_digit() { ' ' } else { letter.to_ascii_lowercase() };
    let pool: String = token(POOL + PARAGRAPH).chars().map(word).collect();
    let (count, words) =
        (megabytes as usize * MEGABYTE as usize / PARAGRAPH, PARAGRAPH - BALLAST.len() - END.len());
    let paragraph = |number| [BALLAST, &pool[number * words % POOL..][..words], END, "\n"].concat();
    (0..count).map(paragraph).collect()
}

/// What the evidence keeps of a history.
pub(super) fn without_ballast(mut history: Vec<Item>) -> Vec<Item> {
    for item in &mut history {
        if let Item::System { text } | Item::User { text } | Item::Assistant { text } = item {
            *text = without_paragraphs(text);
        }
    }
    history
}

fn without_paragraphs(mut rest: &str) -> String {
    let mut kept = String::new();
    while let Some(start) = rest.find(BALLAST) {
        let is_whole = rest.get(start..start + PARAGRAPH).is_some_and(|text| text.ends_with(END));
        let (keep, skip) = if is_whole { (0, PARAGRAPH) } else { (BALLAST.len(), BALLAST.len()) };
        kept += &rest[..start + keep];
        rest = &rest[start + skip..];
    }
    kept + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_paragraphs_are_left_out_however_a_history_is_written() {
        let bulk = text_of(1);
        assert!(bulk.len() as u64 >= MEGABYTE);
        assert_eq!(without_paragraphs(&format!("a{bulk}b")).replace('\n', ""), "ab");
        let folded = serde_json::json!(["a", bulk, "b"]).to_string();
        assert_eq!(without_paragraphs(&folded).replace("\\n", ""), r#"["a","","b"]"#);
        let cut = format!("{}\u{2026} the next turn", &bulk[..100]);
        assert_eq!(without_paragraphs(&format!("{cut}{bulk}")).trim_end(), cut);
    }
}
