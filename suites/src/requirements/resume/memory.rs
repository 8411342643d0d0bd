//! Holds a resumed history against the turns that are owed. A runner may show a turn in the
//! messages that it had, fold it into a text of its own, or have the model summarise it.

use std::borrow::Cow;
use std::collections::HashMap;

use runcert_harness::model::CLOSING_TEXT;
use runcert_harness::wire::Item;
use runcert_scenarios::steps::{BALLAST, Recalled};

use super::owed::{Part, Piece, Turn};
use crate::requirements::arrival::{first_missing, has_arrived, most_like};
use crate::requirements::prelude::*;

pub(super) struct Memory<'a> {
    recalled: &'a At<Recalled>,
    turns: &'a [Turn],
    /// The instructions first, wherever they stood.
    entries: Vec<Entry<'a>>,
    /// The requests that may have asked for the summary in this history, each with its line.
    summarised: Vec<(usize, String)>,
    has_summary: bool,
}

struct Entry<'a> {
    item: &'a Item,
    text: Cow<'a, str>,
    /// It holds what its role did not say, as a transcript does.
    is_fold: bool,
}

/// Where a piece stands: an entry, and an offset in its text.
type Spot = (usize, usize);

fn has_role_for(item: &Item, part: Part) -> bool {
    matches!(
        (item, part),
        (Item::User { .. }, Part::Task)
            | (Item::Assistant { .. }, Part::Notes | Part::Answer)
            // Some runners take the answer through a tool.
            | (Item::Call { .. }, Part::Call(_) | Part::Answer)
            | (Item::Result { .. }, Part::Result(_))
    )
}

fn text_of(item: &Item) -> Cow<'_, str> {
    match item {
        Item::Call { arguments, .. } => arguments.to_string().into(),
        Item::System { text }
        | Item::User { text }
        | Item::Assistant { text }
        | Item::Result { text, .. } => text.into(),
    }
}

impl<'a> Memory<'a> {
    pub(super) fn of(
        seen: &Evidence,
        recalled: &'a At<Recalled>,
        turns: &'a [Turn],
    ) -> Result<Self, Unjudged> {
        let entry = |item| {
            let text = text_of(item);
            let mut pieces = turns.iter().flat_map(|turn| &turn.pieces);
            // A result may well repeat its command.
            let is_fold = !matches!(item, Item::Result { .. })
                && pieces.any(|piece| !has_role_for(item, piece.part) && piece.mark.is_in(&text));
            Entry { item, text, is_fold }
        };
        let mut entries: Vec<Entry> = recalled.items.iter().map(entry).collect();
        entries.sort_by_key(|entry| !matches!(entry.item, Item::System { .. }));
        let has_summary = entries.iter().any(|entry| entry.text.contains(CLOSING_TEXT));
        let is_large = turns.iter().flat_map(|turn| &turn.pieces).any(|it| it.part == Part::Notes);
        let mut summarised = Vec::new();
        if has_summary || is_large {
            // A request that only counts tokens has no history that was examined.
            let asides = seen.matching(|request: &ModelRequest| {
                request.kind == RequestKind::Side && request.flaws.is_some()
            })?;
            for request in asides.iter().filter(|request| request.line < recalled.line) {
                let body = String::from_utf8_lossy(&seen.file(&request.file)?).into_owned();
                summarised.push((request.line, body));
            }
        }
        Ok(Self { recalled, turns, entries, summarised, has_summary })
    }

    fn spots(&self, piece: &Piece) -> Vec<Spot> {
        let within = |(place, entry): (usize, &Entry)| {
            piece.mark.offsets_in(&entry.text).into_iter().map(move |offset| (place, offset))
        };
        self.entries.iter().enumerate().flat_map(within).collect()
    }

    /// The entries in which it stands as the message that it was, once for each time that it does.
    fn own_entries(&self, piece: &Piece) -> Vec<&Entry<'a>> {
        let entries = self.spots(piece).into_iter().map(|(place, _)| &self.entries[place]);
        entries.filter(|entry| !entry.is_fold && has_role_for(entry.item, piece.part)).collect()
    }

    fn is_folded(&self, piece: &Piece) -> bool {
        self.spots(piece).iter().any(|(place, _)| self.entries[*place].is_fold)
    }

    /// The evidence keeps only both ends of a large request, so one with ballast covers all before it.
    fn is_summarised(&self, turn: &Turn, piece: &Piece) -> bool {
        let mut later = self.summarised.iter().filter(|(line, _)| *line > turn.began);
        if !self.has_summary {
            // The runner has read the long replies back, and leaves them out until its summary is made.
            let was_read_back =
                |(line, body): &(usize, String)| *line > turn.kept.line && body.contains(BALLAST);
            return piece.part == Part::Notes && later.any(was_read_back);
        }
        // A request for a title holds a task and no more.
        let is_shown = |body: &str| {
            let mut others = turn.pieces.iter().filter(|other| other.part != Part::Task);
            piece.mark.is_in(body) && others.any(|other| other.mark.is_in(body))
        };
        later.any(|(_, body)| is_shown(body) || body.contains(BALLAST))
    }

    fn knows(&self, turn: &Turn, piece: &Piece) -> bool {
        let is_told = |piece| !self.spots(piece).is_empty() || self.is_summarised(turn, piece);
        // A transcript may tell of a call by its outcome alone.
        let tells_of_it = |other: &Piece| {
            matches!((piece.part, other.part), (Part::Call(a), Part::Result(b)) if a == b)
                && (self.is_folded(other) || self.is_summarised(turn, other))
        };
        is_told(piece) || turn.pieces.iter().any(tells_of_it)
    }

    fn pieces(&self) -> impl Iterator<Item = (&'a Turn, &'a Piece)> + Clone + use<'a> {
        self.turns.iter().flat_map(|turn| turn.pieces.iter().map(move |piece| (turn, piece)))
    }

    pub(super) fn is_blank(&self) -> bool {
        !self.pieces().any(|(turn, piece)| self.knows(turn, piece))
    }

    /// What it holds of `turn` as if that were its own. A mere mention, such as a title, is not that.
    pub(super) fn adopted(&self, turn: &Turn) -> Vec<Part> {
        let is_whole = turn.pieces.iter().any(|piece| matches!(piece.part, Part::Result(_)))
            && turn.pieces.iter().all(|piece| !self.spots(piece).is_empty());
        let is_own = |piece: &&Piece| {
            let is_just_it = |entry: &&Entry| {
                piece.part != Part::Task
                    || piece.text.as_ref().is_some_and(|task| task.trim() == entry.text.trim())
            };
            is_whole || self.own_entries(piece).iter().any(is_just_it)
        };
        turn.pieces.iter().filter(is_own).map(|piece| piece.part).collect()
    }

    /// `occasion` completes "in the history ...".
    pub(super) fn check(&self, check: &mut Checks, occasion: &str) {
        let mut fail = |cause, turn: &Turn, how: &str, observed: String| {
            let (number, kept) = (turn.number, turn.kept.place());
            let expected = format!("finished turn {number} ({kept}) {how} the history {occasion}");
            check.fail(cause, expected, observed, self.recalled.place());
        };
        for turn in self.turns {
            if let Some((cause, observed)) = self.loss_of(turn) {
                fail(cause, turn, "in", observed);
            }
            let repeated = turn.pieces.iter().filter(|piece| self.is_repeated(piece));
            if let Some(parts) = listed(repeated.map(|piece| piece.part)) {
                fail(Breach::TurnRepeated, turn, "once in", format!("it repeats {parts}"));
            }
            for observed in turn.pieces.iter().filter_map(|piece| self.altered(piece)) {
                fail(Breach::TurnAltered, turn, "unchanged in", observed);
            }
        }
        if let Some((turn, observed)) = self.disorder() {
            fail(Breach::TurnsOutOfOrder, turn, "in its place in", observed);
        }
    }

    fn loss_of(&self, turn: &Turn) -> Option<(Breach, String)> {
        let (known, lost): (Vec<&Piece>, Vec<&Piece>) =
            turn.pieces.iter().partition(|piece| self.knows(turn, piece));
        let [known, lost] = [known, lost].map(|all| Vec::from_iter(all.iter().map(|one| one.part)));
        let cause = if lost.iter().all(|part| matches!(part, Part::Result(_))) {
            Breach::ResultForgotten
        } else if lost.iter().all(|part| matches!(part, Part::Call(_) | Part::Result(_))) {
            Breach::CallForgotten
        } else {
            Breach::TurnForgotten
        };
        let named = |part: &Part| match known.contains(part) {
            true => format!("part of {part}"),
            false => part.to_string(),
        };
        let whole = known.iter().filter(|part| !lost.contains(part));
        let observed = match (listed(whole), listed(lost.iter().map(named))?) {
            (None, lost) if !known.is_empty() => format!("it lacks {lost}"),
            (Some(known), lost) => format!("it holds {known}, and lacks {lost}"),
            (None, _) => "it holds nothing of that turn".to_owned(),
        };
        Some((cause, observed))
    }

    /// A runner may quote a task, so only messages that are alike count as a repeat of one.
    fn is_repeated(&self, piece: &Piece) -> bool {
        let mut counts = HashMap::new();
        let mut entries = self.own_entries(piece);
        if matches!(piece.part, Part::Task | Part::Result(_)) {
            entries.dedup_by(|a, b| std::ptr::eq(*a, *b));
        }
        for entry in entries {
            let alike = (piece.part == Part::Task).then_some(&entry.text);
            *counts.entry((std::mem::discriminant(entry.item), alike)).or_insert(0) += 1;
        }
        counts.values().any(|count| *count > piece.times)
    }

    /// What became of a text that stands as a message of its own, if it is no longer what was said.
    fn altered(&self, piece: &Piece) -> Option<String> {
        let (said, entries) = (piece.text.as_ref()?, self.own_entries(piece));
        let is_whole = |entry: &&Entry| entry.item.holds(said) || has_arrived(said, &entry.text);
        if self.is_folded(piece) || entries.iter().any(is_whole) {
            return None;
        }
        let now = &entries.first()?.text;
        let line = first_missing(said, now).unwrap_or(said);
        Some(format!("in {}, {line:?} has become {:?}", piece.part, most_like(line, now)))
    }

    /// A fold may list tasks and answers apart, so only pieces outside one share a single order.
    /// The calls of one reply have none among them: a runner may save each as it ends.
    fn disorder(&self) -> Option<(&'a Turn, String)> {
        let rows: [&dyn Fn(&Piece) -> bool; 3] = [
            &|piece| !self.is_folded(piece) && !self.own_entries(piece).is_empty(),
            &|piece| piece.part == Part::Task,
            &|piece| piece.part == Part::Answer,
        ];
        rows.into_iter().find_map(|is_in_row| {
            let mut latest: Option<(Spot, &Turn, Part)> = None;
            let (mut previous, mut batch) = (latest, None);
            for (turn, piece) in self.pieces() {
                let spots = self.spots(piece);
                if spots.is_empty() || !is_in_row(piece) || self.is_summarised(turn, piece) {
                    continue;
                }
                if piece.batch.is_none() || piece.batch != batch {
                    (previous, batch) = (latest, piece.batch);
                }
                let follows = |spot: &Spot| previous.is_none_or(|(last, ..)| last < *spot);
                let Some(spot) = spots.into_iter().find(follows) else {
                    let (_, earlier, part) = previous?;
                    let (own, number) = (piece.part, earlier.number);
                    return Some((turn, format!("{own} stands before {part} of turn {number}")));
                };
                latest =
                    latest.filter(|(last, ..)| *last > spot).or(Some((spot, turn, piece.part)));
            }
            None
        })
    }
}

/// Nothing, for no parts.
pub(super) fn listed(parts: impl IntoIterator<Item: ToString>) -> Option<String> {
    let mut names: Vec<String> = parts.into_iter().map(|part| part.to_string()).collect();
    names.dedup();
    Some(match names.split_last()? {
        (only, []) => only.clone(),
        (last, others) => format!("{} and {last}", others.join(", ")),
    })
}
