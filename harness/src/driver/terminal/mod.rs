//! A runner at a terminal: runcert is the person who types, and goes by what is on the screen.

mod console;
mod turn;

use std::cell::RefCell;
use std::time::{Duration, Instant};

use regex::{Regex, RegexBuilder};

use self::console::Console;
use self::turn::{Turn, last_letters, letters_of, shows};
use super::attended::Attended;
use super::{Driver, Launched, Prompt, Session};
use crate::cell::Process;
use crate::coordinator::{Coordinator, Story};
use crate::evidence::facts::{Cause, Halt, Quit, Screen};
use crate::manifest::{self, RunnerProcess};

/// No screen shows this, so the end of a turn that gets it is known from the screen's calm alone.
const UNKNOWN_ANSWER: &str = "an answer that the story does not choose";

pub struct Terminal {
    attended: Attended,
    declared: manifest::Terminal,
    ready: Regex,
    busy: Option<Regex>,
    /// With the keys that answer it.
    dialog: Option<(Regex, String)>,
    /// The latest launch, or two rivals, each with its latest turn.
    consoles: Vec<(Console, RefCell<Turn>)>,
    noted: Option<Screen>,
    /// The last letters of each task and answer of the session.
    said: Vec<String>,
}

impl Terminal {
    pub fn new(
        session: Session,
        declared: &manifest::Terminal,
        runner_process: RunnerProcess,
    ) -> Self {
        let compiled = |pattern: &String| {
            RegexBuilder::new(pattern).multi_line(true).build().expect("loading has checked it")
        };
        Self {
            attended: Attended::new(session, runner_process),
            ready: compiled(&declared.ready),
            busy: declared.busy.as_ref().map(compiled),
            dialog: declared.dialog.as_ref().map(|it| (compiled(&it.shows), it.keys.clone())),
            declared: declared.clone(),
            consoles: Vec::new(),
            noted: None,
            said: Vec::new(),
        }
    }

    fn coordinator(&self) -> &Coordinator {
        &self.attended.program.coordinator
    }

    fn is_ready(&self, screen: &str) -> bool {
        self.ready.is_match(screen) && !self.is_busy(screen)
    }

    fn is_busy(&self, screen: &str) -> bool {
        // A status line may be wrapped at any space.
        let unwrapped = || Vec::from_iter(screen.split_whitespace()).join(" ");
        self.busy.iter().any(|busy| busy.is_match(screen) || busy.is_match(&unwrapped()))
    }

    fn new_turn(&self) -> RefCell<Turn> {
        RefCell::new(Turn::new(self.coordinator().scaled(Duration::from_secs(1)).as_secs_f64()))
    }

    fn launch(&mut self, purpose: Option<&str>, is_new: bool) -> Story {
        let (usual, arguments) = self.attended.command(is_new)?;
        let (program, roles) = (&self.attended.program, &self.attended.launch.session.roles);
        let console = Console::open(program, roles, purpose.unwrap_or(usual), &arguments)?;
        self.attended.launch.take_up(&console.launched);
        self.consoles.push((console, self.new_turn()));
        Ok(())
    }

    /// Types the task at the latest launch, once that is ready for it.
    fn type_task(&mut self, is_further: bool) -> Story {
        let Some((console, turn)) = self.consoles.last() else { return Ok(()) };
        let (coordinator, launched) = (self.coordinator(), &console.launched);
        let (began, has_ended) = (Instant::now(), || launched.exit().is_some());
        if !is_further {
            self.answer_dialog(console)?;
        }
        self.await_ready(console)?;
        if !is_further && !self.said.is_empty() {
            // A runner may show its input line before it has loaded the session. A person waits for
            // the conversation, which need not come: so it gets as long again as the start took.
            let is_back = |screen: String| self.said.iter().any(|words| shows(&screen, words));
            coordinator.until(began.elapsed(), || has_ended() || is_back(console.text()))?;
            self.await_ready(console)?;
        }
        let (before, task) = (console.text(), self.attended.task_for(launched, is_further));
        console.paste(&task)?;
        // A runner may fold a long text away. It gets the keys for `submit` all the same.
        let is_typed = |screen: String| screen != before && shows(&screen, &last_letters(&task));
        coordinator.until(coordinator.grace(), || has_ended() || is_typed(console.text()))?;
        turn.replace(self.new_turn().into_inner());
        self.submit(console)?;
        self.said.push(last_letters(&task));
        Ok(())
    }

    /// A runner that lags may take the keys for the end of the paste. If it then does nothing, a
    /// person presses them again. One that reads whole lines would get an empty task.
    fn submit(&self, console: &Console) -> Story {
        let (coordinator, keys) =
            (self.coordinator(), self.declared.submit.as_deref().unwrap_or("\r"));
        let (typed, requests) = (letters_of(&console.text()), coordinator.requests());
        // A screen that changes without looking busy may only be catching up with the paste.
        let is_taken = |is_last_press: bool| {
            let screen = console.text();
            coordinator.requests() > requests
                || console.gathers_lines()
                || letters_of(&screen) != typed && (is_last_press || self.is_busy(&screen))
                || console.launched.exit().is_some()
        };
        let patiences = [coordinator.grace() / 2, coordinator.grace(), coordinator.launch_limit()];
        for (press, patience) in patiences.into_iter().enumerate() {
            console.press(keys)?;
            if coordinator.until(patience, || is_taken(press + 1 == patiences.len()))? {
                return Ok(());
            }
        }
        let untaken = "the runner did not take the task at the keys of `terminal.submit`";
        Err(Halt::new(Cause::Mismatch, console.launched.with_last_words(untaken)))
    }

    /// A dialog may be drawn before the runner reads keys, so a person presses them again.
    fn answer_dialog(&self, console: &Console) -> Story {
        let Some((dialog, keys)) = &self.dialog else { return Ok(()) };
        let (coordinator, is_open) = (self.coordinator(), || dialog.is_match(&console.text()));
        let has_started =
            || is_open() || console.launched.exit().is_some() || self.is_ready(&console.text());
        coordinator.until(coordinator.launch_limit(), has_started)?;
        for _ in 0..3 {
            if !is_open() || !console.is_usable() {
                break;
            }
            coordinator.settle()?;
            console.press(keys)?;
            coordinator.until(coordinator.grace() / 2, || !is_open())?;
        }
        Ok(())
    }

    fn await_ready(&self, console: &Console) -> Story {
        let (limit, launched) = (self.coordinator().launch_limit(), &console.launched);
        let is_settled = || launched.exit().is_some() || self.is_ready(&console.text());
        let (cause, what) = match (self.coordinator().until(limit, is_settled)?, launched.exit()) {
            (true, None) => return Ok(()),
            (_, Some(exit)) => {
                (Cause::RunnerEnded, format!("the runner {exit} before it took a task"))
            }
            // It may as well ask something that a person would answer, so this is no hang.
            (false, None) => (
                Cause::Mismatch,
                format!("`terminal.ready` did not match in {} s", limit.as_secs_f64()),
            ),
        };
        Err(Halt::new(cause, launched.with_last_words(&what)))
    }

    fn how_it_ended(&self, (console, turn): &(Console, RefCell<Turn>)) -> Option<String> {
        if let Some(exit) = console.launched.exit() {
            return Some(format!("the runner {exit}"));
        }
        let screen = console.text();
        let is_ready = self.is_ready(&screen);
        let is_over = turn.borrow_mut().is_over(screen, is_ready, Instant::now());
        is_over.then(|| "the runner became ready for a further task".to_owned())
    }

    /// In the middle of a turn, the keys for `quit` would be taken for a further task.
    fn end(&self, open: &(Console, RefCell<Turn>)) -> Story {
        let (console, coordinator) = (&open.0, self.coordinator());
        let Launched { number: command, process, .. } = &console.launched;
        let has_runner = self.runner().is_none_or(Process::is_alive) || self.consoles.len() > 1;
        if console.is_usable() && has_runner && self.how_it_ended(open).is_some() {
            console.press(self.declared.quit.as_deref().unwrap_or("\x04"))?;
            let has_ended = coordinator.sees_exit(process, coordinator.grace());
            coordinator.begin_grace(Duration::ZERO);
            coordinator.record(&Quit { command: *command, has_ended });
        }
        self.attended.terminate(&console.launched)?;
        let is_known = || process.is_alive() || console.launched.exit().is_some();
        coordinator.until(coordinator.grace(), is_known).map(drop)
    }

    fn close_all(&mut self) -> Story {
        self.close()?;
        self.take_note();
        // A terminal that is no longer needed is closed only with the cell: to hang up on what the
        // runner has left would do its cleaning up for it.
        self.consoles.clear();
        Ok(())
    }
}

impl Driver for Terminal {
    fn prompt(&mut self, how: Prompt) -> Story {
        let is_running = self.consoles.last().is_some_and(|(console, _)| console.is_usable());
        let is_further = is_running && how == Prompt::FollowUp;
        if !is_further {
            self.close_all()?;
            self.said.retain(|_| how != Prompt::NewSession);
            self.launch(None, how == Prompt::NewSession)?;
        }
        self.type_task(is_further)
    }

    fn resume_twice(&mut self) -> Story<[Launched; 2]> {
        self.close_all()?;
        for _ in 0..2 {
            self.launch(Some("rival resume"), false)?;
            match self.type_task(false) {
                Err(halt) if halt.cause == Cause::RunnerEnded => {}
                typed => typed?,
            }
        }
        for (_, turn) in &self.consoles {
            let mut turn = turn.borrow_mut();
            turn.begin();
            turn.expect_end(Some(UNKNOWN_ANSWER), Instant::now());
        }
        Ok([0, 1].map(|place| self.consoles[place].0.launched.clone()))
    }

    fn permission_request(&mut self, _: bool) -> Story<Option<String>> {
        Ok(None)
    }

    fn answer_permission(&mut self, _: &str, _: bool) -> Story {
        Ok(())
    }

    fn expect_answer(&mut self, answer: &str) {
        let Some((_, turn)) = self.consoles.last() else { return };
        turn.borrow_mut().expect_end(Some(answer), Instant::now());
        self.said.push(last_letters(answer));
    }

    fn interrupt(&mut self) -> Story {
        let Some(open @ (console, turn)) = self.consoles.last() else { return Ok(()) };
        // One more look, at the runner while it works.
        self.how_it_ended(open);
        let keys = self.declared.interrupt.as_deref().unwrap_or("\x03");
        console.press(keys)?;
        // A runner that lags misses the rhythm of several keys, and a person then presses them again.
        for _ in 0..if keys.chars().count() > 1 { 2 } else { 0 } {
            let has_heard = || !console.is_usable() || !self.is_busy(&console.text());
            if self.coordinator().until(self.coordinator().grace() / 4, has_heard)? {
                break;
            }
            console.press(keys)?;
        }
        turn.borrow_mut().expect_end(None, Instant::now());
        Ok(())
    }

    fn hang_up(&mut self) -> Story {
        self.consoles.iter().try_for_each(|(console, _)| console.hang_up())
    }

    fn close(&mut self) -> Story {
        self.consoles.iter().try_for_each(|open| self.end(open))
    }

    fn ask_for_status(&mut self) -> Story {
        Ok(())
    }

    fn take_note(&mut self) {
        let Some(screen) = self.consoles.last().map(|(console, _)| console.screen()) else {
            return;
        };
        if let Some(id) = self.declared.session.as_ref().and_then(|it| it.find(&screen.text)) {
            self.attended.program.set("session", id);
        }
        if self.noted.as_ref() != Some(&screen) {
            self.coordinator().record(&screen);
            self.noted = Some(screen);
        }
    }

    fn ended(&self) -> Option<String> {
        let all = Vec::from_iter(self.consoles.iter().map(|open| self.how_it_ended(open)));
        all.into_iter().collect::<Option<Vec<_>>>()?.pop()
    }

    fn is_at_rest(&mut self) -> Story<bool> {
        Ok(self.ended().is_some())
    }

    /// A screen does not say more than that the runner is still there.
    fn went_well(&self) -> bool {
        self.consoles.iter().any(|(console, _)| console.is_usable())
    }

    fn had_nothing_to_resume(&self) -> bool {
        false
    }

    fn stays_up(&self) -> bool {
        true
    }

    fn can_follow_up(&self) -> bool {
        true
    }

    fn knows_session(&mut self) -> bool {
        self.attended.launch.knows_session()
    }

    fn seeks_client(&self) -> bool {
        self.attended.launch.seeks_client()
    }

    fn heard_from(&mut self, client: Option<Process>) -> Story {
        self.consoles.iter().for_each(|(_, turn)| turn.borrow_mut().begin());
        self.attended.heard_from(client)
    }

    fn runner(&self) -> Option<&Process> {
        self.attended.launch.runner()
    }

    fn launched(&self) -> Option<&Launched> {
        self.attended.launch.launched()
    }
}
