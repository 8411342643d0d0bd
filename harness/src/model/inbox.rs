//! The requests that wait for the story, and what the server does with further ones.

use std::collections::VecDeque;

use super::Turn;
use crate::wire::Fault;

#[derive(Default)]
pub(super) struct Inbox {
    pub(super) turns: VecDeque<Turn>,
    /// The story has no more to say, and each request but a child's gets a short closing text.
    pub(super) is_unattended: bool,
    /// What every request for a reply gets at once.
    pub(super) lasting: Option<Fault>,
    /// Any tool makes a request a turn, as in a mode that hides those of the manifest.
    pub(super) takes_any_tool: bool,
    /// The word by which the task of a child agent is known.
    pub(super) child: Option<String>,
    /// The story is done with that child: its requests get this fault, or else a closing text.
    pub(super) child_is_over: Option<Option<Fault>>,
    pub(super) focus: Focus,
    /// The words of the tasks that the story has given up, which a daemon may take up again.
    pub(super) given_up: Vec<String>,
    pub(super) task: String,
    pub(super) requests: u32,
    pub(super) bytes: usize,
    /// A turn has come that did not demand JSON.
    pub(super) has_prose_turns: bool,
    /// Why the latest request was not taken as a turn.
    pub(super) clue: Option<String>,
}

/// Whose requests the story attends to. The others wait.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Focus {
    #[default]
    Anyone,
    Parent,
    Child,
}

impl Inbox {
    pub(super) fn is_childs(&self, turn: &Turn) -> bool {
        self.child.as_ref().is_some_and(|word| turn.was_given(word))
    }

    pub(super) fn is_in_focus(&self, turn: &Turn) -> bool {
        self.focus == Focus::Anyone || self.is_childs(turn) == (self.focus == Focus::Child)
    }

    pub(super) fn admit(&mut self, turn: Turn) {
        let is_childs = self.is_childs(&turn);
        let is_stale =
            self.given_up.iter().any(|word| turn.was_given(word)) && !turn.was_given(&self.task);
        let is_unwanted = if is_childs { self.child_is_over.is_some() } else { self.is_unattended };
        match self.lasting.or(self.child_is_over.flatten().filter(|_| is_childs)) {
            _ if is_stale => turn.close(),
            Some(fault) => turn.fail(fault),
            None if is_unwanted => turn.close(),
            None => self.turns.push_back(turn),
        }
    }

    /// After a change of what requests get.
    pub(super) fn admit_anew(&mut self) {
        std::mem::take(&mut self.turns).into_iter().for_each(|turn| self.admit(turn));
    }

    pub(super) fn next_in_focus(&mut self) -> Option<Turn> {
        let place = self.turns.iter().position(|turn| self.is_in_focus(turn))?;
        self.turns.remove(place)
    }
}
