//! What the drivers that work by command lines share: the launches of one session, and approvals.

use std::rc::Rc;
use std::thread;
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;

use super::session_id::Opening;
use super::{Launched, Program, Prompt};
use crate::cell::{Process, Role, Roles, wait_for_any_exit};
use crate::coordinator::{Event, LOOK_AGAIN, Story};
use crate::evidence::facts::{Boot, Cause, Halt};
use crate::manifest::{Approval, Commands, Manifest, Variables};

#[derive(Clone)]
pub struct Session {
    pub(super) program: Rc<Program>,
    pub(super) commands: Commands,
    approval: Option<Approval>,
    pub(super) roles: Roles,
    pub(super) launched: Option<Launched>,
    pub(super) runner: Option<Process>,
    /// The latest `run`, which began the session.
    opened_by: Option<(Launched, Opening)>,
    /// When the runner was last asked for its state, and how often the ledger had changed by then.
    asked: Option<(Instant, u64)>,
}

impl Session {
    pub fn new(manifest: &Manifest, program: Rc<Program>, roles: Roles) -> Self {
        let (commands, approval) = (manifest.commands.clone(), manifest.approval.clone());
        Self {
            program,
            commands,
            approval,
            roles,
            launched: None,
            runner: None,
            opened_by: None,
            asked: None,
        }
    }

    pub(super) fn launch(&mut self, how: Prompt) -> Story<Launched> {
        let Commands { run, resume, follow_up, .. } = self.commands.clone();
        let (purpose, arguments) = match how {
            Prompt::NewSession => ("run", run),
            Prompt::FollowUp => ("follow_up", follow_up.or(resume)),
            Prompt::Resume => ("resume", resume),
        };
        let missing =
            || Halt::new(Cause::Mismatch, format!("the manifest has no `commands.{purpose}`"));
        self.note_id();
        let opening =
            (how == Prompt::NewSession).then(|| Opening::prepare(&self.commands, &self.program));
        let command = self.program.launch_with_prompt(purpose, &arguments.ok_or_else(missing)?)?;
        if let Some(opening) = opening {
            self.opened_by = Some((command.clone(), opening));
        }
        Ok(self.launched.insert(command).clone())
    }

    pub(super) fn launch_rivals(&mut self) -> Story<[Launched; 2]> {
        self.note_id();
        let resume = self.commands.resume.clone().unwrap_or_default();
        let launch = || self.program.launch_with_prompt("rival resume", &resume);
        Ok([launch()?, launch()?])
    }

    /// Takes the id of the session that the latest `run` began, if that can be told yet.
    pub(super) fn note_id(&self) {
        let Some((run, opening)) = &self.opened_by else { return };
        if let Some(id) = opening.id(run, &self.commands, &self.program) {
            self.program.set("session", id);
        }
    }

    pub(super) fn can_be_resumed(&self) -> bool {
        self.note_id();
        let resume = self.commands.resume.as_ref();
        resume.is_some_and(|arguments| self.program.variables().arguments(arguments).is_ok())
    }

    /// Takes `runner` for the real runner, which `command` brought up.
    pub(super) fn adopt(&mut self, runner: Process, command: &Launched, boot_id: Option<String>) {
        let coordinator = &self.program.coordinator;
        if let Some(process) = runner.describe() {
            coordinator.record(&Boot { command: command.number, process, boot_id });
        }
        let (events, watched) = (coordinator.events.clone(), runner.clone());
        thread::spawn(move || {
            wait_for_any_exit([&watched], Duration::MAX);
            events.send(Event::ProcessExit);
        });
        self.roles.assign(runner.clone(), Role::Runner);
        self.runner = Some(runner);
    }

    pub(super) fn living_runner(&self) -> Option<&Process> {
        self.runner.as_ref().filter(|runner| runner.is_alive())
    }

    pub(super) fn interrupt(&self) -> Story {
        Ok(self.runner.iter().try_for_each(|runner| runner.signal(Signal::SIGINT))?)
    }

    /// Ends the latest launch, if it still runs.
    pub(super) fn terminate_launch(&self) -> Story {
        let launched = self.launched.as_ref().map(|command| &command.process);
        let Some(target) = launched.filter(|process| process.is_alive()) else { return Ok(()) };
        self.await_end(target, target.signal(Signal::SIGTERM).map_err(Halt::from))
    }

    /// A daemon may well end before its answer to `stop` is out, so that counts only if it stays.
    pub(super) fn await_end(&self, target: &Process, asked: Story) -> Story {
        let coordinator = &self.program.coordinator;
        coordinator.begin_grace(Duration::ZERO);
        if coordinator.sees_exit(target, coordinator.grace()) { Ok(()) } else { asked }
    }

    pub(super) fn permission_request(&mut self, even_if_just_asked: bool) -> Story<Option<String>> {
        let Some(approval) = self.approval.clone() else { return Ok(None) };
        if !self.may_ask_again() && !even_if_just_asked {
            return Ok(None);
        }
        let pending = self.program.control("pending", &approval.pending, &Variables::default())?;
        Ok(approval.action.find(&pending.stdout().text))
    }

    pub(super) fn answer_permission(&self, action: &str, approved: bool) -> Story {
        let Some(Approval { approve, deny, .. }) = &self.approval else { return Ok(()) };
        let (purpose, command) = if approved { ("approve", approve) } else { ("deny", deny) };
        self.program
            .control(purpose, command, &Variables::default().with("action", action))
            .map(drop)
    }

    /// Asking the runner costs a process, so it is done when the ledger has changed, or else
    /// now and then.
    pub(super) fn may_ask_again(&mut self) -> bool {
        let changes = self.program.coordinator.ledger_changes();
        let due = self.asked.is_none_or(|(at, seen)| seen != changes || at.elapsed() >= LOOK_AGAIN);
        if due {
            self.asked = Some((Instant::now(), changes));
        }
        due
    }
}
