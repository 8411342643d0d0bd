//! A runner's own account of the calls of each prompt, from its events or from what it told its editor.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use runcert_harness::manifest::Events;
use runcert_harness::verdict::Witnessed;

use crate::requirements::prelude::*;

/// All that the runner said under one id.
pub(super) struct Account {
    pub id: String,
    pub announcements: usize,
    /// For each final status, whether it is a failure.
    pub endings: Vec<bool>,
    /// What it said before the first of them, and from then on.
    pub opening: String,
    pub closing: String,
    pub first_said: Witnessed,
    /// The call that it is about, if that can be told.
    pub step: Option<u32>,
}

pub(super) struct Turn {
    pub lines: Range<usize>,
    pub calls: Vec<At<ToolCall>>,
    pub accounts: Vec<Account>,
}

impl Account {
    fn take(&mut self, text: &str, is_announcement: bool, has_failed: Option<bool>) {
        self.announcements += usize::from(is_announcement);
        if self.opening.is_empty() || has_failed.is_none() && self.endings.is_empty() {
            self.opening += text;
        }
        self.endings.extend(has_failed);
        if !self.endings.is_empty() {
            self.closing += text;
        }
    }
}

fn account<'a>(all: &'a mut Vec<Account>, id: &str, place: &impl Witness) -> &'a mut Account {
    let known = all.iter().position(|one| one.id == id).unwrap_or(all.len());
    if known == all.len() {
        let (announcements, endings, opening, closing, step) = Default::default();
        let (id, first_said) = (id.to_owned(), place.witness());
        all.push(Account { id, announcements, endings, opening, closing, first_said, step });
    }
    &mut all[known]
}

pub(super) fn turns(seen: &Evidence) -> Result<Vec<Turn>, Unjudged> {
    let (calls, prompts) = (seen.all::<ToolCall>()?, seen.prompts()?);
    let turn = |(prompt, lines): &(At<Command>, Range<usize>)| {
        let calls = Vec::from_iter(calls.iter().filter(|it| lines.contains(&it.line)).cloned());
        let mut accounts = match &seen.manifest().events {
            Some(events) => printed(seen, events, prompt)?,
            None => told(seen, lines)?,
        };
        attribute(&mut accounts, &calls);
        Ok(Turn { lines: lines.clone(), calls, accounts })
    };
    prompts.iter().map(turn).collect()
}

fn printed(seen: &Evidence, events: &Events, run: &Command) -> Result<Vec<Account>, Unjudged> {
    let stdout =
        seen.find(|it: &CommandOutput| it.command == run.number && it.stream == Stream::Stdout)?;
    control(stdout.text.tail.is_none(), "the runner printed more than is kept")?;
    let mut all: Vec<Account> = Vec::new();
    for line in stdout.text.text.lines() {
        let (begun, mut ended) = (events.begun.find_all(line), events.ended.find_all(line));
        let failed = events.failed.as_ref().map_or_else(Vec::new, |it| it.find_all(line));
        for id in &begun {
            account(&mut all, id, &stdout).take(line, true, None);
        }
        // A failure may be an event of its own kind.
        let is_known = |id: &String| all.iter().any(|one| one.id == *id);
        if ended.is_empty() {
            ended.extend(failed.iter().filter(|id| is_known(id)).cloned());
        }
        let names_none = !failed.is_empty() && !failed.iter().any(|id| ended.contains(id));
        for id in &ended {
            account(&mut all, id, &stdout).take(
                line,
                false,
                Some(names_none || failed.contains(id)),
            );
        }
    }
    Ok(all)
}

/// An editor knows a call by its id. So to it any first word of one announces it, and to say the
/// same again changes nothing.
fn told(seen: &Evidence, lines: &Range<usize>) -> Result<Vec<Account>, Unjudged> {
    let mut all = Vec::new();
    let mut messages = seen.all::<CallTold>()?;
    // A thought about a command does not announce it once more.
    let thoughts =
        Vec::from_iter(messages.iter().filter(|it| it.is_thought).map(|it| it.id.clone()));
    messages.retain(|it| !thoughts.contains(&it.id));
    let key = |it: &CallTold| (it.command, it.session.clone(), it.id.clone());
    let earlier =
        Vec::from_iter(messages.iter().filter(|it| it.line < lines.start).map(|it| key(it)));
    let own = messages.iter().filter(|it| lines.contains(&it.line));
    // A runner may number each prompt's calls anew; an update alone is about the older call.
    let own = Vec::from_iter(
        own.filter(|it| it.is_announcement || !earlier.contains(&key(it))).map(|it| key(it)),
    );
    let mut taken_over = Vec::new();
    for message in messages.iter().filter(|it| it.line >= lines.start && own.contains(&key(it))) {
        if message.line >= lines.end && message.is_announcement {
            taken_over.push(key(message));
        }
        if !taken_over.contains(&key(message)) {
            let one = account(&mut all, &message.id, message);
            let is_news =
                one.announcements == 0 || message.is_announcement && !one.endings.is_empty();
            let ending = message.has_failed.filter(|it| is_news || one.endings.last() != Some(it));
            one.take(&message.text, is_news, ending);
        }
    }
    Ok(all)
}

/// By the model's id for the call, or else by the step in its command line. A runner that gives
/// neither is taken to go by the calls' order.
fn attribute(accounts: &mut [Account], calls: &[At<ToolCall>]) {
    static STEP: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"--step\D{1,12}(\d+)").expect("the pattern is valid"));
    for one in accounts.iter_mut() {
        let by_id =
            calls.iter().find(|call| one.id.contains(&call.call_id)).map(|call| call.number);
        let named = || STEP.captures(&one.opening)?[1].parse().ok();
        let in_text = || {
            calls.iter().find(|call| one.opening.contains(&call.call_id)).map(|call| call.number)
        };
        one.step = by_id.or_else(named).or_else(in_text);
    }
    if accounts.len() == calls.len() && accounts.iter().all(|one| one.step.is_none()) {
        accounts.iter_mut().zip(calls).for_each(|(one, call)| one.step = Some(call.number));
    }
}
