//! A history as it is read, turn by turn, and how its results answer its calls.

use std::collections::{HashMap, VecDeque};

use super::{Flaw, Item, Rule};

/// Whose turn it is. Results have turns of their own, whatever role carries them.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    User,
    Model,
    Results,
}

#[derive(Default)]
pub struct Transcript {
    pub items: Vec<Item>,
    /// The number of each item's turn. All are 0 in an API that has no turns.
    turns: Vec<usize>,
    turn: usize,
    side: Option<Side>,
    flaws: Vec<Flaw>,
}

impl Transcript {
    pub fn begin_turn(&mut self, side: Side) {
        (self.turn, self.side) = (self.turn + 1, Some(side));
    }

    /// Goes on with the present turn if that is `side`'s.
    pub fn turn_to(&mut self, side: Side) {
        if self.side != Some(side) {
            self.begin_turn(side);
        }
    }

    pub fn is_in_first_turn(&self) -> bool {
        self.turn == 1
    }

    pub fn add(&mut self, items: impl IntoIterator<Item = Item>) {
        self.items.extend(items);
        self.turns.resize(self.items.len(), self.turn);
    }

    /// Keeps the first breach of each rule, since the runner decides how many there are.
    pub fn require(&mut self, holds: bool, rule: Rule, found: impl FnOnce() -> String) {
        if !holds && self.flaws.iter().all(|flaw| flaw.rule != rule) {
            self.flaws.push(rule.broken_by(found()));
        }
    }

    pub fn finish(mut self) -> (Vec<Item>, Vec<Flaw>) {
        let (items, pairing) = (std::mem::take(&mut self.items), &mut Pairing::default());
        for (place, item) in items.iter().enumerate() {
            let (Item::Result { id, .. }, answered) = (item, pairing.follow(place, item)) else {
                continue;
            };
            match answered {
                Some(call) => {
                    let is_next = self.turns[place] <= self.turns[call] + 1;
                    let found = || format!("another message between {id} and its result");
                    self.require(is_next, Rule::ResultFollowsCall, found);
                }
                None if pairing.open.contains_key(id.as_str()) => {
                    self.require(false, Rule::OneResult, || format!("one more for {id}"));
                }
                None => {
                    self.require(false, Rule::ResultHasCall, || format!("a result alone for {id}"))
                }
            }
        }
        if let Some(id) = pairing.unanswered().first() {
            self.require(false, Rule::CallHasResult, || format!("none for {id}"));
        }
        (items, self.flaws)
    }
}

/// Follows a history. A result answers the oldest open call of its id, since ids can repeat.
#[derive(Default)]
pub struct Pairing<'a> {
    /// For each id so far, the places of its calls that are not answered yet.
    open: HashMap<&'a str, VecDeque<usize>>,
}

impl<'a> Pairing<'a> {
    /// For a result, the place of the call that it answers.
    pub fn follow(&mut self, place: usize, item: &'a Item) -> Option<usize> {
        match item {
            Item::Call { id, .. } => self.open.entry(id).or_default().push_back(place),
            Item::Result { id, .. } => return self.open.get_mut(id.as_str())?.pop_front(),
            _ => {}
        }
        None
    }

    /// Oldest first.
    pub fn unanswered(&self) -> Vec<&'a str> {
        let calls = self.open.iter().flat_map(|(id, places)| places.iter().map(|at| (at, *id)));
        let mut calls = Vec::from_iter(calls);
        calls.sort_unstable();
        calls.into_iter().map(|(_, id)| id).collect()
    }
}
