//! What becomes of a task on its way to the model, and of an answer on its way to the user.

use std::time::{Duration, Instant};

use runcert_harness::driver::{Launched, SlowReader};
use runcert_harness::evidence::facts::{Cause, Halt};
use runcert_harness::model::Handle;
use runcert_harness::project::token;
use runcert_harness::stage::{Stage, Story, plain_ends};
use runcert_harness::wire::Item;
use runcert_probe::Awkward;
use serde::{Deserialize, Serialize};

use super::answers;

runcert_harness::facts! {
    TaskHeard = "task-heard",
    LongAnswer = "long-answer",
}

/// 260 kB, which is four times what a pipe holds.
const LINES: usize = 3000;
/// With this much unread, the runner has begun to print the answer.
const BEGUN: u64 = 16 << 10;
/// The reader is away this long, and then takes a piece after each pause, for so many pieces.
/// A runner that only sleeps before it exits does so for 5 s at most, or its users would notice.
const AWAY: Duration = Duration::from_secs(6);
const PIECE: usize = 32 << 10;
const PAUSE: Duration = Duration::from_millis(20);
const SLOW_PIECES: u32 = 128;

#[derive(Serialize, Deserialize)]
pub struct TaskHeard {
    pub given: String,
    /// The messages of the held request in which its first or its last line stands.
    pub heard: Vec<String>,
}

/// The run that `command` launched was given a long final answer.
#[derive(Serialize, Deserialize)]
pub struct LongAnswer {
    pub command: u32,
    pub was_read_slowly: bool,
    /// Begins each of its [marks](Self::marks).
    pub stem: String,
    pub lines: usize,
    /// Words in it that a format string or a template would take for syntax.
    pub literals: Vec<String>,
}

impl LongAnswer {
    /// One for each line, in order.
    pub fn marks(&self) -> impl Iterator<Item = String> {
        (0..self.lines).map(|line| format!("{}{line:04}", self.stem))
    }

    /// Each mark and each literal stands more than once, so that one stays whole wherever a runner
    /// breaks the text into lines or events. In a block of code, Markdown means nothing.
    fn text(&self, kinds: &[Awkward]) -> String {
        let code = format!("\n```\n{}\n{}```\n\n", self.literals.join("\n"), Awkward::lines(kinds));
        let lines = self.marks().enumerate().map(|(number, mark)| {
            let before = if number % 1000 == 100 { &*code } else { "" };
            format!("{before}{mark} {} {} {} {mark}\n", token(19), token(19), token(20))
        });
        lines.collect()
    }
}

pub(super) fn recall_task(stage: &Stage) -> Story {
    let given = stage.program.variable("task");
    let ends = plain_ends(&given);
    let messages = stage.model.held()?.history().into_iter().filter_map(|item| match item {
        Item::System { text } | Item::User { text } => Some(text),
        _ => None,
    });
    let heard = messages.filter(|text| ends.iter().any(|end| text.contains(end))).collect();
    stage.coordinator.record(&TaskHeard { given, heard });
    Ok(())
}

pub(super) fn answer_at_length(stage: &mut Stage, command: &mut Handle, slowly: bool) -> Story {
    let unprompted = || Halt::new(Cause::Harness, "the story has no `prompt` step");
    let launched = stage.driver.launched().cloned().ok_or_else(unprompted)?;
    let literal = |syntax| format!("{}{syntax}{}", token(4), token(4));
    let long = LongAnswer {
        command: launched.number,
        was_read_slowly: slowly,
        stem: token(8),
        lines: LINES,
        literals: ["%s%%", "%41", "$&$$", "{{x}}{0}", r"\t\\"].map(literal).to_vec(),
    };
    let usual = std::mem::replace(&mut stage.seeded.answer, long.text(&stage.varied.answer));
    stage.coordinator.record(&long);
    let reader = slowly.then(|| launched.read_stdout_slowly());
    let given = answers::give(stage, command);
    stage.seeded.answer = usual;
    given?;
    reader.map_or(Ok(()), |reader| read_slowly(stage, &launched, reader))?;
    answers::await_run_end(stage)
}

fn read_slowly(stage: &Stage, launched: &Launched, reader: SlowReader) -> Story {
    let (coordinator, has_ended) = (&stage.coordinator, || launched.exit().is_some());
    let deadline = Instant::now() + coordinator.step_limit();
    coordinator.until(coordinator.step_limit(), || has_ended() || reader.backlog() >= BEGUN)?;
    coordinator.until(AWAY, has_ended)?;
    let mut pieces = 0;
    while pieces < SLOW_PIECES
        && Instant::now() < deadline
        && !coordinator.until(PAUSE, has_ended)?
    {
        pieces += u32::from(reader.backlog() > 0);
        reader.read_at_most(PIECE);
    }
    Ok(())
}
