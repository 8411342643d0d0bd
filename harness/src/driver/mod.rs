//! The user's side of a runner: prompt it, answer its permission requests, interrupt, resume and
//! close it. There is one [`Driver`] for each way in. None knows of the model or the disk.

mod acp;
mod attended;
mod caller;
mod capture;
mod daemon;
mod emulator;
mod foreground;
mod idle_terminal;
mod launched;
mod program;
mod pty;
mod session;
mod session_id;
mod shell;
mod source;
mod terminal;
#[cfg(test)]
mod tests;
mod verbs;

use std::path::Path;

pub use acp::Acp;
pub use caller::{Caller, IdlePipes};
pub use capture::SlowReader;
pub use daemon::Daemon;
pub use foreground::Foreground;
pub use launched::Launched;
pub use program::{Launchpad, Program};
pub use session::Session;
pub use terminal::Terminal;
pub use verbs::VerbInFlight;

use crate::cell::Process;
use crate::coordinator::Story;
use crate::evidence::facts::{Cause, Exit, Halt};

/// How a runner turned a resume or a second session down.
#[derive(Clone)]
pub struct Refusal {
    /// Of the launch; in a reply, the error's code.
    pub exit: Exit,
    pub said: String,
    pub is_reply: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prompt {
    NewSession,
    /// A further task, in the same session.
    FollowUp,
    /// The session again, after it was cut off or closed.
    Resume,
}

/// No method names a command line, so a driver may as well speak a protocol or press keys: a
/// prompt is then a message or typed text, a permission request comes unasked and is kept until
/// it is looked for, and an interrupt is a cancel or a key.
pub trait Driver {
    /// Hands over the task, having opened the runner if need be. It waits for no model request.
    fn prompt(&mut self, how: Prompt) -> Story;

    /// Resumes the session from two sides at once, and gives both launches.
    fn resume_twice(&mut self) -> Story<[Launched; 2]>;

    /// The id of the action that waits for permission, if the runner has news of one.
    fn permission_request(&mut self, even_if_just_asked: bool) -> Story<Option<String>>;

    fn answer_permission(&mut self, action: &str, approved: bool) -> Story;

    /// While this is on, a user who approves of everything else refuses what the runner asks for.
    fn withhold_permission(&mut self, _on: bool) {}

    /// The model is about to end the turn with this.
    fn expect_answer(&mut self, _answer: &str) {}

    /// Does what a user does to break off the work under way.
    fn interrupt(&mut self) -> Story;

    /// Goes away without a word: closes the runner's stdin, or its terminal.
    fn hang_up(&mut self) -> Story {
        Err(Halt::new(Cause::NotOffered, "a headless run has no one who could hang up"))
    }

    /// Ends the runner as its user would, unless it has ended.
    fn close(&mut self) -> Story;

    /// Has the runner say where it stands, if it does not say so unasked at the end of a run.
    fn ask_for_status(&mut self) -> Story;

    /// Notes what the user can see by now: a screen that has changed, or the session's id.
    fn take_note(&mut self) {}

    /// Halts the story if the runner has said more than the driver takes in.
    fn is_within_limits(&self) -> Story {
        Ok(())
    }

    /// Says how, once the run can no longer go on.
    fn ended(&self) -> Option<String>;

    /// Whether the run has ended, or the runner says that it has nothing to do.
    fn is_at_rest(&mut self) -> Story<bool>;

    /// For a run at rest: whether the runner takes it for a success.
    fn went_well(&self) -> bool;

    /// For a prompt that led to no model request.
    fn refusal(&self) -> Option<Refusal> {
        let launched = self.launched()?;
        let exit = launched.exit().filter(|exit| *exit != Exit::SUCCESS)?;
        Some(Refusal { exit, said: launched.complaint(), is_reply: false })
    }

    /// For a resume at rest: whether it may lawfully have asked the model nothing.
    fn had_nothing_to_resume(&self) -> bool;

    /// Whether the runner outlives its runs. Its rest may then be only a pause.
    fn stays_up(&self) -> bool;

    fn can_follow_up(&self) -> bool;

    /// Whether the runner has said all that a resume needs.
    fn knows_session(&mut self) -> bool;

    /// For a second session of the running launch, in another folder.
    fn beside(&self, _folder: &Path) -> Option<Box<dyn Driver>> {
        None
    }

    /// Whether it has yet to learn which process is the runner, from who talks to the outside.
    fn seeks_client(&self) -> bool;

    /// The runner has been heard from, through `client` if that was sought.
    fn heard_from(&mut self, client: Option<Process>) -> Story;

    /// The real runner, alive or not.
    fn runner(&self) -> Option<&Process>;

    /// The latest launch that carried a prompt.
    fn launched(&self) -> Option<&Launched>;
}
