//! The model's side of a runner. Each request of the main loop is held until the story says what
//! comes next, so that a kill lands at an exact point. It knows of no process and no driver.

mod compaction;
mod handle;
mod inbox;
mod leaks;
mod live;
#[cfg(test)]
mod sdk_tests;
mod server;
mod speaker;
#[cfg(test)]
mod tests;
mod turn;
mod voice;

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use handle::{Errand, Handle, fresh_call_id, shell_line};
pub use inbox::Focus;
pub use live::{Live, TASK, left_the_story, names_in_task};
pub use speaker::{Draft, Move, Script, Speaker, Wanted, reply_with};
pub use turn::{CLOSING_TEXT, Turn};
pub use voice::finishing_parts;

use crate::coordinator::{Coordinator, Story};
use crate::evidence::facts::{Cause, Halt};
use crate::http::Stream;
use crate::leak::Scanner;
use crate::manifest::{Manifest, Variables};
use crate::wire::{Fault, Reply};
use inbox::Inbox;
use server::Server;
use speaker::Situation;
use voice::Voice;

pub struct Model {
    pub url: String,
    inbox: Arc<Mutex<Inbox>>,
    voice: Option<Arc<Voice>>,
    speaker: Box<dyn Speaker>,
    held: Option<Turn>,
    /// A reply that has stalled. Dropping it breaks the connection.
    stalled: Option<Stream>,
    calls: u32,
}

impl Model {
    pub fn serve(
        manifest: &Manifest,
        speaker: Box<dyn Speaker>,
        scanner: Scanner,
        coordinator: &Coordinator,
    ) -> io::Result<Self> {
        let inbox = Arc::<Mutex<Inbox>>::default();
        let voice = manifest.api.map(|api| Arc::new(Voice::new(api)));
        let server = voice.clone().map(|voice| Server {
            api: voice.api,
            voice,
            tools: manifest.tools.all().map(|tool| tool.name.clone()).collect(),
            inbox: inbox.clone(),
            events: coordinator.events.clone(),
            recorder: coordinator.recorder.clone(),
            scanner,
        });
        // Without an API, a manifest that names a model gets a port on which nothing can listen.
        let address = server.map_or(Ok(([127, 0, 0, 1], 0).into()), Server::serve)?;
        Ok(Self {
            url: format!("http://{address}"),
            inbox,
            voice,
            speaker,
            held: None,
            stalled: None,
            calls: 0,
        })
    }

    /// From now on a final answer goes through the manifest's `tools.finish`, if it has one.
    pub fn learn_to_finish(&self, manifest: &Manifest, variables: &Variables) -> io::Result<()> {
        if let (Some(voice), Some(tool)) = (&self.voice, &manifest.tools.finish) {
            let variables = variables.clone().without_timeout().with("answer", turn::CLOSING_TEXT);
            let unusable = |error| io::Error::other(format!("`tools.finish`: {error}"));
            variables.json(&tool.arguments).map_err(unusable)?;
            voice.finish.get_or_init(|| (tool.clone(), variables));
        }
        Ok(())
    }

    fn inbox(&self) -> MutexGuard<'_, Inbox> {
        self.inbox.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn was_ever_asked(&self) -> bool {
        self.inbox().requests > 0
    }

    /// Why the latest request was not taken as a turn.
    pub fn clue(&self) -> Option<String> {
        self.inbox().clue.clone()
    }

    /// Whether a request waits to be held.
    pub fn is_asked(&self) -> bool {
        let inbox = self.inbox();
        inbox.turns.iter().any(|turn| inbox.is_in_focus(turn))
    }

    /// How many requests have come, of any kind.
    pub fn requests(&self) -> u32 {
        self.inbox().requests
    }

    /// Drops the waiting requests that are not `wanted`, and counts the rest.
    pub fn keep_waiting(&self, wanted: impl Fn(&Turn) -> bool) -> usize {
        let mut inbox = self.inbox();
        inbox.turns.retain(wanted);
        inbox.turns.iter().filter(|turn| inbox.is_in_focus(turn)).count()
    }

    /// Holds the request that has waited longest.
    pub fn hold_next(&mut self) -> Option<&Turn> {
        let turn = self.inbox().next_in_focus()?;
        Some(self.held.insert(turn))
    }

    pub fn held(&self) -> Story<&Turn> {
        self.held
            .as_ref()
            .ok_or_else(|| Halt::new(Cause::Harness, "the story replied with no request held"))
    }

    /// Sets the held request aside, and attends to the one that was set aside, if any.
    pub fn swap_held(&mut self, aside: &mut Option<Turn>) {
        std::mem::swap(&mut self.held, aside);
        self.inbox().is_unattended &= self.held.is_none();
    }

    /// Forgets the requests so far, and keeps those to come for the story.
    pub fn attend(&mut self) {
        self.held = None;
        let mut inbox = self.inbox();
        inbox.is_unattended = false;
        inbox.turns.clear();
    }

    /// From now on, each request but the held one gets a short closing text.
    pub fn leave_unattended(&self) {
        let mut inbox = self.inbox();
        inbox.is_unattended = true;
        inbox.admit_anew();
    }

    /// With a fault, the held request and each further one get that. With none, that is over.
    pub fn refuse_all(&mut self, fault: Option<Fault>) {
        let held = self.held.take_if(|_| fault.is_some());
        let mut inbox = self.inbox();
        inbox.lasting = fault;
        inbox.turns.extend(held);
        inbox.admit_anew();
    }

    pub fn take_any_tool(&self, on: bool) {
        self.inbox().takes_any_tool = on;
    }

    /// From now on, a request whose task holds `word` is that of a child agent.
    pub fn expect_child(&self, word: &str) {
        let mut inbox = self.inbox();
        (inbox.child, inbox.child_is_over) = (Some(word.to_owned()), None);
    }

    /// The held request and each further one of the child get `fault`, or else a closing text.
    pub fn dismiss_child(&mut self, fault: Option<Fault>) {
        let held = self.held.take();
        let mut inbox = self.inbox();
        inbox.child_is_over = Some(fault);
        inbox.turns.extend(held);
        inbox.admit_anew();
    }

    /// Requests for the task with the word `old` get a closing text from now on.
    pub fn change_task(&self, old: String, new: String) {
        let mut inbox = self.inbox();
        inbox.given_up.push(old);
        inbox.task = new;
    }

    pub fn forget_child(&self) {
        let mut inbox = self.inbox();
        (inbox.child, inbox.focus) = (None, Focus::Anyone);
        inbox.admit_anew();
    }

    pub fn focus_on(&self, focus: Focus) {
        self.inbox().focus = focus;
    }

    pub fn holds_childs(&self) -> bool {
        self.held.as_ref().is_some_and(|turn| self.inbox().is_childs(turn))
    }

    pub fn hand_to_script(&mut self) {
        self.speaker = Box::new(Script);
    }

    /// How many tool calls it has made.
    pub fn calls(&self) -> u32 {
        self.calls
    }

    /// The number for a call that the story puts in a reply itself.
    pub fn number_a_call(&mut self) -> u32 {
        self.calls += 1;
        self.calls
    }

    /// Decides on the reply to the held request. The caller can record it before it is sent.
    pub fn draft(
        &mut self,
        wanted: &Wanted,
        command: &Handle,
        variables: &Variables,
    ) -> Story<(Move, Draft)> {
        let situation =
            Situation { turn: self.held()?, command, variables, next_call: self.calls + 1 };
        let (made, draft) = self.speaker.speak(wanted, &situation)?;
        if let Draft::Relayed(_) = draft {
            situation.turn.voice.heard(&situation.turn.conversation, made.calls());
        }
        self.calls += made.calls().len() as u32;
        Ok((made, draft))
    }

    pub fn send(&mut self, draft: Draft) -> Story {
        self.held()?;
        match (self.held.take(), draft) {
            (Some(turn), Draft::Scripted(reply)) => {
                self.stalled = turn.reply(&reply).or(self.stalled.take())
            }
            (Some(turn), Draft::Relayed(response)) => turn.relay(response),
            (None, _) => {}
        }
        Ok(())
    }

    /// Sends a text as it is, and never through `tools.finish`.
    pub fn send_plain(&mut self, reply: &Reply) -> Story {
        self.held()?;
        self.held.take().into_iter().for_each(|turn| turn.say(reply));
        Ok(())
    }

    pub fn break_stalled_reply(&mut self) {
        self.stalled = None;
    }
}
