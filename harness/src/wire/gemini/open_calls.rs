//! Finds the call that a result answers: the one with its id, or else the oldest of its name, as
//! the API itself does not compare ids. The calls are indexed, since the runner decides how many there are.

use std::collections::{HashMap, VecDeque};

#[derive(Default)]
pub(super) struct OpenCalls {
    /// The id of every call so far, until it is answered.
    ids: Vec<Option<String>>,
    /// Places in `ids`, oldest first.
    places: HashMap<Key, VecDeque<usize>>,
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    IdOnWire(String),
    NameWithoutId(String),
    Name(String),
}

impl OpenCalls {
    pub(super) fn add(&mut self, id: String, name: &str, id_on_wire: Option<String>) {
        let exact = id_on_wire.map_or_else(|| Key::NameWithoutId(name.into()), Key::IdOnWire);
        for key in [exact, Key::Name(name.into())] {
            self.places.entry(key).or_default().push_back(self.ids.len());
        }
        self.ids.push(Some(id));
    }

    /// Closes the call that such a result answers, and gives its id.
    pub(super) fn answer(&mut self, name: &str, id_on_wire: Option<String>) -> Option<String> {
        let keys = match id_on_wire {
            Some(id) => vec![Key::IdOnWire(id), Key::NameWithoutId(name.into())],
            None => vec![Key::Name(name.into())],
        };
        let fitting = keys.iter().filter_map(|key| self.oldest(key)).min();
        let place = fitting.or_else(|| self.oldest(&Key::Name(name.into())))?;
        self.ids[place].take()
    }

    fn oldest(&mut self, key: &Key) -> Option<usize> {
        let places = self.places.get_mut(key)?;
        // A call stands under two keys, and may have been answered through the other.
        while self.ids[*places.front()?].is_none() {
            places.pop_front();
        }
        places.front().copied()
    }
}

#[cfg(test)]
mod tests {
    use super::OpenCalls;

    #[test]
    fn a_call_is_answered_once_by_its_id_or_else_by_its_name() {
        let mut open = OpenCalls::default();
        for (id, id_on_wire) in [("a", Some("1")), ("b", Some("2")), ("c", None), ("d", None)] {
            open.add(id.into(), "sh", id_on_wire.map(String::from));
        }
        for (name, id_on_wire, answered) in [
            ("other", None, None),
            ("other", Some("2"), Some("b")),
            ("sh", Some("9"), Some("c")),
            ("sh", None, Some("a")),
            ("sh", Some("1"), Some("d")),
            ("sh", None, None),
        ] {
            assert_eq!(open.answer(name, id_on_wire.map(String::from)).as_deref(), answered);
        }
    }
}
