//! The calls that the model has made, so that it knows them again under whatever id a runner sends
//! them back.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

use super::Item;
use super::transcript::Pairing;

#[derive(Default)]
pub struct Issued(Vec<Call>);

struct Call {
    id: String,
    name: String,
    arguments: String,
    /// The progress of the history that it replied to. One that is no further does not hold it,
    /// though it may hold an equal call, as polls are.
    after: u64,
}

impl Issued {
    pub fn add(&mut self, history: &[Item], id: &str, name: &str, arguments: &Value) {
        let (id, name, arguments) = (id.into(), name.into(), arguments.to_string());
        self.0.push(Call { id, name, arguments, after: progress(history) });
    }

    /// Gives each call that came back under another id, and its result, the id that it was made with.
    pub fn restore_ids(&self, history: &mut [Item]) {
        let mut restored = self.recognise(history);
        let mut pairing = Pairing::default();
        for (place, item) in history.iter().enumerate() {
            if let Some(id) = pairing.follow(place, item).and_then(|call| restored.get(&call)) {
                restored.insert(place, id);
            }
        }
        for (place, own) in restored {
            if let Item::Call { id, .. } | Item::Result { id, .. } = &mut history[place] {
                *id = own.to_owned();
            }
        }
    }

    /// By place. Equal calls are matched from the latest back, since a history loses its oldest.
    fn recognise(&self, history: &[Item]) -> HashMap<usize, &str> {
        let calls = history.iter().enumerate().rev().filter_map(|(place, item)| match item {
            Item::Call { id, name, arguments } => Some((place, id.as_str(), name, arguments)),
            _ => None,
        });
        let own: HashSet<&str> = self.0.iter().map(|call| call.id.as_str()).collect();
        let present: HashSet<&str> = calls.clone().map(|(_, id, ..)| id).collect();
        let now = progress(history);
        let is_sought = |call: &&Call| !present.contains(call.id.as_str()) && call.after != now;
        let mut sought = HashMap::<_, Vec<&str>>::new();
        for call in &self.0 {
            let ids = sought.entry((&call.name, call.arguments.clone())).or_default();
            ids.extend(is_sought(&call).then_some(call.id.as_str()));
        }
        // A runner may also fill in or drop arguments. Then only the latest call is known, by its name.
        let mut latest = self.0.last().filter(is_sought);
        let mut found = HashMap::new();
        for (place, id, name, arguments) in calls {
            let by_name = latest.take().filter(|call| call.name == *name);
            if !own.contains(id) {
                let equal = sought.get_mut(&(name, arguments.to_string()));
                let id = equal.map_or(by_name.map(|call| call.id.as_str()), Vec::pop);
                found.extend(id.map(|id| (place, id)));
            }
        }
        found
    }
}

/// A digest of how many results a history holds, and of the last.
fn progress(history: &[Item]) -> u64 {
    let mut results = history.iter().filter_map(|item| match item {
        Item::Result { text, .. } => Some(text),
        _ => None,
    });
    let mut hasher = DefaultHasher::new();
    (results.next_back(), results.count()).hash(&mut hasher);
    hasher.finish()
}
