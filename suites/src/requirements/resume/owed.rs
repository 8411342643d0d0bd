//! What a session has finished, and so has to know after a resume.

use std::fmt;

use runcert_probe::lines::LAST_WORDS;
use runcert_scenarios::steps::{
    ContextStrained, Damaged, Grown, Refused, SessionKept, SessionSwitched,
};

use crate::requirements::prelude::*;

/// The length of the fresh token in each task, answer and brief output.
const TOKEN: usize = 16;

/// A finished turn.
pub(super) struct Turn {
    /// From 1, in its session.
    pub(super) number: usize,
    /// The line of its prompt.
    pub(super) began: usize,
    pub(super) kept: At<SessionKept>,
    /// In the order in which they came about.
    pub(super) pieces: Vec<Piece>,
}

pub(super) struct Piece {
    pub(super) part: Part,
    pub(super) mark: Mark,
    /// The whole task or answer that it begins.
    pub(super) text: Option<String>,
    /// How often it was said.
    pub(super) times: usize,
    /// The same for all calls that came in one reply with others, and for their results.
    pub(super) batch: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Task,
    /// One of the replies that made the session large.
    Notes,
    /// Of this step.
    Call(u32),
    Result(u32),
    Answer,
}

impl fmt::Display for Part {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Task => out.write_str("the task"),
            Self::Notes => out.write_str("the long replies"),
            Self::Call(step) => write!(out, "the call of step {step}"),
            Self::Result(step) => write!(out, "the output of step {step}"),
            Self::Answer => out.write_str("the answer"),
        }
    }
}

/// What a piece is known by, however a runner quotes it and whatever ids it gives its calls.
pub(super) enum Mark {
    Token(String),
    /// The probe's `--step N`.
    Step(u32),
}

impl Mark {
    fn of(text: &str) -> Self {
        let mut words = text.split(|letter: char| !letter.is_ascii_alphanumeric());
        Self::Token(words.find(|word| word.len() == TOKEN).unwrap_or(text).to_owned())
    }

    pub(super) fn offsets_in(&self, text: &str) -> Vec<usize> {
        let number_after = |rest: &str| {
            let digits = rest.trim_start_matches(|one: char| one == 'n' || !one.is_alphanumeric());
            digits.split(|one: char| !one.is_ascii_digit()).next()?.parse().ok()
        };
        match self {
            Self::Token(token) => text.match_indices(token).map(|(at, _)| at).collect(),
            Self::Step(step) => (text.match_indices("--step"))
                .filter(|(at, flag)| number_after(&text[at + flag.len()..]) == Some(*step))
                .map(|(at, _)| at)
                .collect(),
        }
    }

    pub(super) fn is_in(&self, text: &str) -> bool {
        !self.offsets_in(text).is_empty()
    }
}

/// The lines of the log that are about one of a story's two sessions.
pub(crate) struct Session {
    switches: Vec<At<SessionSwitched>>,
    pub(super) is_first: bool,
}

impl Session {
    pub(crate) fn at(seen: &Evidence, line: usize) -> Result<Self, Unjudged> {
        let first = Self { switches: seen.all()?, is_first: true };
        Ok(Self { is_first: first.has(line), ..first })
    }

    pub(super) fn other(self) -> Self {
        Self { is_first: !self.is_first, ..self }
    }

    pub(crate) fn has(&self, line: usize) -> bool {
        latest_before(&self.switches, line).is_none_or(|switch| switch.to_first) == self.is_first
    }

    /// The line at which it began, as of `line`, or last lost what the runner is excused for.
    fn began(&self, seen: &Evidence, line: usize) -> Result<usize, Unjudged> {
        let damage = seen.matching(|damage: &Damaged| damage.loses_turns)?;
        let refusals = seen.all::<Refused>()?;
        let runs = seen.matching(|command: &Command| command.purpose == "run")?;
        let own = refusals.iter().map(|one| one.line).chain(runs.iter().map(|run| run.line));
        let starts = own.filter(|start| self.has(*start)).chain(damage.iter().map(|one| one.line));
        Ok(starts.filter(|start| *start < line).max().unwrap_or(0))
    }

    /// The runner still had to know these at `line`.
    pub(super) fn kept_at(
        &self,
        seen: &Evidence,
        line: usize,
    ) -> Result<Vec<At<SessionKept>>, Unjudged> {
        let (since, mut kept) = (self.began(seen, line)?, seen.all::<SessionKept>()?);
        kept.retain(|kept| (since..line).contains(&kept.line) && self.has(kept.line));
        Ok(kept)
    }

    /// How it was made large before `line`, if it was.
    pub(super) fn growth_at(
        &self,
        seen: &Evidence,
        line: usize,
    ) -> Result<Option<At<Grown>>, Unjudged> {
        let lines = self.began(seen, line)?..line;
        let is_own = |grown: &At<Grown>| lines.contains(&grown.line) && self.has(grown.line);
        Ok(seen.all::<Grown>()?.into_iter().rfind(is_own))
    }

    /// A large session may go without its calls and their output. One that the runner shortened
    /// while it still ran cannot be told from one that it forgot, so it owes only its last answer.
    pub(super) fn turns_at(&self, seen: &Evidence, line: usize) -> Result<Vec<Turn>, Unjudged> {
        let finished = self.kept_at(seen, line)?.into_iter().filter(|kept| !kept.said.is_empty());
        let turns = (1..).zip(finished).map(|(number, kept)| self.turn(seen, number, kept));
        let mut turns = turns.collect::<Result<Vec<_>, _>>()?;
        // A runner that was told that the context is full may shorten all that came before.
        let strains = seen.all::<ContextStrained>()?;
        turns.retain(|turn| earliest_in(&strains, turn.began..line).is_none());
        // So it may the output of calls, once there has been much of it.
        let floods =
            seen.probe_steps_in(|it| matches!(it, Mode::Flood { .. } | Mode::LongLine { .. }))?;
        if earliest_in(&floods, self.began(seen, line)?..line).is_some() {
            for turn in &mut turns {
                turn.pieces.retain(|piece| !matches!(piece.part, Part::Result(_)));
            }
        }
        if let Some(grown) = self.growth_at(seen, line)? {
            turns.drain(..if grown.shortened { turns.len().saturating_sub(1) } else { 0 });
            for turn in &mut turns {
                turn.pieces.retain(|piece| match piece.part {
                    Part::Call(_) | Part::Result(_) => false,
                    part => part == Part::Answer || !grown.shortened,
                });
            }
        }
        Ok(turns)
    }

    fn turn(
        &self,
        seen: &Evidence,
        number: usize,
        kept: At<SessionKept>,
    ) -> Result<Turn, Unjudged> {
        let prompts: Vec<At<Command>> = seen.prompts()?.into_iter().map(|(one, _)| one).collect();
        let own = prompts.iter().rfind(|prompt| prompt.line < kept.line && self.has(prompt.line));
        let began = own.map_or(0, |prompt| prompt.line);
        let is_within = |line: usize| (began..kept.line).contains(&line) && self.has(line);

        let mut pieces = Vec::new();
        for end in &kept.said {
            let mark = Mark::of(end);
            let carries = |one: &&At<Command>| one.arguments.iter().any(|word| mark.is_in(word));
            let times = prompts.iter().filter(carries).count().max(1);
            let answer = kept.answer.as_ref().or(kept.said.last());
            let (line, part, whole) = match answer.filter(|answer| answer.contains(end)) {
                Some(answer) => (kept.line, Part::Answer, Some(answer)),
                None => (began, Part::Task, kept.task.as_ref()),
            };
            let text = whole.filter(|whole| whole.starts_with(end)).cloned();
            pieces.push((line, Piece { part, mark, text, times, batch: None }));
        }
        for grown in seen.all::<Grown>()?.iter().filter(|grown| is_within(grown.line)) {
            let notes = |mark| Piece { part: Part::Notes, mark, text: None, times: 2, batch: None };
            pieces.extend(grown.headings.iter().map(|one| (grown.line, notes(Mark::of(one)))));
        }
        for call in seen.probe_steps()?.iter().filter(|call| is_within(call.line)) {
            pieces.extend(pieces_of(seen, call, kept.line)?);
        }
        pieces.sort_by_key(|(line, _)| *line);
        Ok(Turn { number, began, kept, pieces: pieces.into_iter().map(|(_, one)| one).collect() })
    }
}

/// A launch, and as much of its output as the model was told before `end`; each with its line.
fn pieces_of(
    seen: &Evidence,
    call: &At<ToolCall>,
    end: usize,
) -> Result<Vec<(usize, Piece)>, Unjudged> {
    let (step, mut pieces) = (call.number, Vec::new());
    let (results, batch) = (seen.results_for(step)?.answered, batch_of(seen, call)?);
    // A call with no result was in a reply that broke, and a live model's need not name its step.
    let is_named = Mark::Step(step).is_in(&call.arguments.to_string());
    // A runner may put a call that it could not read into words of its own.
    if !results.is_empty() && is_named && !seen.is_marred(step)? {
        let (part, mark) = (Part::Call(step), Mark::Step(step));
        // The call of a broken reply may stand beside its retry.
        pieces.push((call.line, Piece { part, mark, text: None, times: usize::MAX, batch }));
    }
    for mark in seen.written(step)?.split(LAST_WORDS).skip(1).map(Mark::of) {
        let told = results.iter().map(|(_, result)| result);
        let told: Vec<_> =
            told.filter(|one| one.line < end && mark.is_in(&one.text.text)).collect();
        if let Some(first) = told.first() {
            let (part, times) = (Part::Result(step), told.len());
            pieces.push((first.line, Piece { part, mark, text: None, times, batch }));
        }
    }
    Ok(pieces)
}

/// The first of the calls between which no result came, if there are several.
fn batch_of(seen: &Evidence, call: &At<ToolCall>) -> Result<Option<u32>, Unjudged> {
    let (results, answers) = (seen.all::<ToolResult>()?, seen.all::<SessionKept>()?);
    let since = |line| {
        (
            latest_before(&results, line).map(|it| it.line),
            latest_before(&answers, line).map(|it| it.line),
        )
    };
    let mut alike = seen.all::<ToolCall>()?;
    alike.retain(|other| since(other.line) == since(call.line));
    Ok((alike.len() > 1).then(|| alike[0].number))
}
