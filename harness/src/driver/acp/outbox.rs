//! What the editor writes to an agent. An agent that reads nothing holds no one up.

use std::io::{self, PipeWriter, Write};
use std::sync::mpsc::{self, Receiver, SyncSender, TrySendError};
use std::sync::{Arc, Mutex};
use std::thread;

use agent_client_protocol_schema::v1::JsonRpcMessage;
use serde_json::Value;

use crate::lock::locked;

const UNREAD_LIMIT: usize = 1000;

#[derive(Clone)]
pub(super) struct Outbox(Arc<Mutex<Option<SyncSender<String>>>>);

/// The messages that wait for an agent's stdin.
pub(super) struct Queue(Receiver<String>);

impl Outbox {
    pub(super) fn new() -> (Self, Queue) {
        let (sender, queue) = mpsc::sync_channel(UNREAD_LIMIT);
        (Self(Arc::new(Mutex::new(Some(sender)))), Queue(queue))
    }

    /// False if too much is unread. What an agent that has ended gets is lost.
    pub(super) fn send(&self, message: &Value) -> bool {
        let line = serde_json::to_string(&JsonRpcMessage::wrap(message)).expect("it is an object");
        let sent = locked(&self.0).as_ref().map(|sender| sender.try_send(line + "\n"));
        !matches!(sent, Some(Err(TrySendError::Full(_))))
    }

    /// The agent's stdin ends after what was sent.
    pub(super) fn close(&self) {
        locked(&self.0).take();
    }

    pub(super) fn is_open(&self) -> bool {
        locked(&self.0).is_some()
    }
}

impl Queue {
    pub(super) fn deliver_to(self, mut stdin: PipeWriter) -> io::Result<()> {
        let deliver = move || self.0.iter().try_for_each(|line| stdin.write_all(line.as_bytes()));
        thread::Builder::new().spawn(deliver).map(drop)
    }
}
