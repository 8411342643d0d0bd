//! A task reaches the model, and an answer the user, as it was written.

use std::sync::LazyLock;

use regex::Regex;
use runcert_scenarios::steps::{LongAnswer, TaskHeard};
use serde_json::{Map, Value};

use super::arrival::{first_missing, has_arrived, most_like, readings};
use super::prelude::*;

pub static TASK_INTACT: Requirement = Requirement::should(
    "run.task-intact",
    "The task reaches the model whole, also where a shell, a template or a format string would take it for syntax.",
    |seen, check| {
        each(seen.all::<TaskHeard>()?, "no task was looked for in a request", |task| {
            if task.heard.is_empty() {
                return Err(Unjudged::unsupported("the request holds no part of the task"));
            }
            let heard = task.heard.join("\n");
            if !readings(&heard).any(|reading| has_arrived(&task.given, &reading)) {
                let expected = first_missing(&task.given, &heard).unwrap_or(&task.given);
                let observed = format!("{:?}", most_like(expected, &heard));
                check.fail(Breach::TaskAltered, format!("{expected:?}"), observed, task.place());
            }
            Ok(task.witness())
        })
    },
)
.since(2)
.stands_alone();

/// A runner that shows fewer lines of an answer than this gives a preview, not the answer.
const PREVIEW: usize = 20;
const NO_SLOW_READER: &str = "no answer was read slowly";

pub static OUTPUT_WHOLE: Requirement = Requirement::must(
    "run.output-whole",
    "What a foreground run prints is whole, also when it is long and read slowly, and no part of the answer is taken for syntax.",
    |seen, check| {
        let answers = seen.all::<LongAnswer>()?.into_iter();
        let printed: Result<Vec<_>, _> = answers.map(|answer| Printed::of(seen, answer)).collect();
        let printed = printed?;
        if !printed.is_empty() && printed.iter().all(|one| one.lines_shown < PREVIEW) {
            return Err(Unjudged::unsupported("the runner does not print its answer on stdout"));
        }
        let unhurried = printed.iter().find(|one| !one.answer.was_read_slowly);
        each(&printed, NO_SLOW_READER, |one| {
            if one.shows_the_answer(check) && let Some(unhurried) = unhurried {
                one.ends_like(unhurried, check);
            }
            control(unhurried.is_some(), "no answer was read at once, to compare with")?;
            witnessed_if_due(one.answer.was_read_slowly.then_some(&one.stdout), NO_SLOW_READER)
        })
    },
)
.since(2);

/// The stdout of a run that was given a long answer and has ended.
struct Printed {
    answer: At<LongAnswer>,
    stdout: At<CommandOutput>,
    /// How many of the answer's lines it holds, from the first on and in order.
    lines_shown: usize,
    /// A runner may print the answer several times.
    last_copy_is_whole: bool,
}

/// Without what a runner may add as it wraps or colours a text.
fn bare(text: &str) -> String {
    static LAYOUT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*m|[\r\n ]+").expect("the pattern is valid"));
    LAYOUT.replace_all(text, "").into_owned()
}

fn count_in_order(marks: &[String], mut text: &str) -> usize {
    marks.iter().map_while(|mark| text.split_once(mark).map(|(_, rest)| text = rest)).count()
}

/// The keys of a line that is a JSON object, which tell one kind of event from another.
fn shape_of(line: &str) -> Option<Vec<String>> {
    Some(serde_json::from_str::<Map<String, Value>>(line).ok()?.keys().cloned().collect())
}

impl Printed {
    fn of(seen: &Evidence, answer: At<LongAnswer>) -> Result<Self, Unjudged> {
        let exit = seen.find(|exit: &CommandExit| exit.command == answer.command)?;
        control(!seen.was_cut_off(answer.line..exit.line)?, "the runner was cut off")?;
        let stdout = seen.find(|output: &CommandOutput| {
            output.command == answer.command && output.stream == Stream::Stdout
        })?;
        control(
            stdout.text.tail.is_none(),
            "the runner printed more than the 4 MiB that are kept",
        )?;
        let (marks, text) = (Vec::from_iter(answer.marks()), bare(&stdout.text.text));
        let later = marks.get(PREVIEW..).unwrap_or_default();
        let last_copy = later.first().and_then(|mark| text.rfind(mark)).map(|at| &text[at..]);
        let last_copy_is_whole = count_in_order(later, last_copy.unwrap_or("")) == later.len();
        Ok(Self { lines_shown: count_in_order(&marks, &text), last_copy_is_whole, answer, stdout })
    }

    fn shows_the_answer(&self, check: &mut Checks) -> bool {
        let LongAnswer { lines, was_read_slowly: slowly, literals, .. } = &self.answer.fact;
        let place = self.stdout.place();
        if self.lines_shown < *lines {
            let to = if *slowly { "to a slow reader" } else { "to a file" };
            let (shown, bytes) = (self.lines_shown, self.stdout.text.length);
            let observed = format!("only the first {shown}, in {bytes} bytes printed {to}");
            let expected = format!("the answer's {lines} lines");
            check.fail(Breach::PrintedInPart { slowly: *slowly }, expected, observed, place);
            return false;
        }
        let read: String = readings(&self.stdout.text.text).map(|reading| bare(&reading)).collect();
        // It may be printed as a quoted string of some other language than JSON.
        let is_shown = |literal: &String| {
            has_arrived(literal, &read) || read.contains(&literal.escape_debug().to_string())
        };
        for literal in literals.iter().filter(|literal| !is_shown(literal)) {
            let start: String = literal.chars().take_while(char::is_ascii_alphanumeric).collect();
            let from_there = read.find(&start).map_or("", |at| &read[at..]);
            let observed: String = from_there.chars().take(literal.len() * 2).collect();
            let (expected, observed) =
                (format!("`{literal}` of the answer"), format!("`{observed}`"));
            check.fail(Breach::AnswerAltered, expected, observed, &place);
        }
        true
    }

    /// What follows the answer is the runner's own, so only another of its runs can say what is due.
    fn ends_like(&self, unhurried: &Self, check: &mut Checks) {
        let (text, due) = (&self.stdout.text.text, &unhurried.stdout.text.text);
        let last_event = due.lines().next_back().and_then(shape_of);
        let lacks = if unhurried.last_copy_is_whole && !self.last_copy_is_whole {
            "the end of its last copy of the answer"
        } else if due.ends_with('\n') && !text.ends_with('\n') {
            "the end of its last line"
        } else if last_event.is_some()
            && !text.lines().rev().any(|line| shape_of(line) == last_event)
        {
            "the event that it ends with"
        } else {
            return;
        };
        let (cause, observed) =
            (Breach::PrintedInPart { slowly: true }, format!("it lacks {lacks}"));
        check.fail(cause, "stdout ends as it does in a file", observed, self.stdout.place());
    }
}
