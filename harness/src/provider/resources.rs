//! The provider's side of the resource contract: agents, sessions and workspaces to be released.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use serde::Serialize;
use serde_json::json;

use super::{Answer, Provider, Route};
use crate::lock::locked;
use crate::manifest::ResourceKind;

pub const LIST: Route = Route("GET /resources");
pub const INSPECT: Route = Route("GET /resources/{id}");
pub const STOP: Route = Route("POST /resources/{id}/stop");
pub const ARCHIVE: Route = Route("POST /resources/{id}/archive");

#[derive(Clone, Serialize)]
pub struct Item {
    pub id: String,
    pub kind: ResourceKind,
    pub running: bool,
    pub archived: bool,
    /// The label.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation: Option<String>,
    /// Where an agent works.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workspace: Option<String>,
    /// A workspace's folder of evidence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<PathBuf>,
}

impl Item {
    pub fn new(kind: ResourceKind, id: &str) -> Self {
        Self {
            id: id.to_owned(),
            kind,
            running: kind != ResourceKind::Workspace,
            archived: false,
            operation: None,
            workspace: None,
            evidence: None,
        }
    }

    fn stop(&mut self) {
        self.running = false;
    }

    fn archive(&mut self) {
        self.archived = true;
        if let Some(folder) = self.evidence.take() {
            // What a scenario made unreadable may stay; the runner is no longer told where.
            let _ = fs::remove_dir_all(folder);
        }
    }
}

/// All that the provider has.
#[derive(Clone, Default)]
pub struct Fleet(Arc<Mutex<BTreeMap<String, Item>>>);

impl Fleet {
    pub fn serve(provider: &Provider) -> Self {
        let fleet = Self::default();
        let items = fleet.clone();
        provider.route(LIST, move |call| {
            let wanted =
                |item: &Item| item.operation.as_deref() == Some(call.parameter("operation"));
            let all = locked(&items.0);
            Answer::ok(
                json!({ "items": all.values().filter(|item| wanted(item)).collect::<Vec<_>>() }),
            )
        });
        let items = fleet.clone();
        provider.route(INSPECT, move |call| {
            items.get(call.parameter("id")).map_or_else(not_found, Answer::ok)
        });
        for (route, act) in [(STOP, Item::stop as fn(&mut Item)), (ARCHIVE, Item::archive)] {
            let items = fleet.clone();
            provider.route(route, move |call| {
                match locked(&items.0).get_mut(call.parameter("id")) {
                    None => not_found(),
                    Some(item) if item.archived && (route == ARCHIVE || !item.running) => {
                        Answer::error(409, "already-archived")
                    }
                    Some(item) => {
                        act(item);
                        Answer::ok(item)
                    }
                }
            });
        }
        fleet
    }

    pub fn put(&self, item: Item) {
        locked(&self.0).insert(item.id.clone(), item);
    }

    pub fn get(&self, id: &str) -> Option<Item> {
        locked(&self.0).get(id).cloned()
    }
}

fn not_found() -> Answer {
    Answer::error(404, "not-found")
}
