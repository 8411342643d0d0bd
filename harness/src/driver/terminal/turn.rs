//! Tells from the screen alone when a turn is over.

use std::time::{Duration, Instant};

/// A screen is drawn in pieces, so it has to look ready for a moment.
const MOMENT: Duration = Duration::from_millis(250);
/// And for this long, and still, where nothing else says that the turn is over.
const WHILE: Duration = Duration::from_secs(3);
/// Of a text's letters and digits, so many of the last stand for it.
const LETTERS: usize = 16;

pub(super) struct Turn {
    scale: f64,
    /// The runner has asked the model. Until then the screen may still be the one before the task.
    is_under_way: bool,
    was_busy: bool,
    /// The runner has cause to end the turn. With an answer, this holds its last words.
    due: Option<Option<String>>,
    ready_since: Option<Instant>,
    /// The screen, and since when it has been so.
    latest: (String, Instant),
    is_over: bool,
}

impl Turn {
    pub(super) fn new(scale: f64) -> Self {
        let (is_under_way, was_busy, due, ready_since, is_over) = Default::default();
        let latest = (String::new(), Instant::now());
        Self { scale, is_under_way, was_busy, due, ready_since, latest, is_over }
    }

    pub(super) fn begin(&mut self) {
        self.is_under_way = true;
    }

    /// The model has given this answer; or with none, the user has interrupted.
    pub(super) fn expect_end(&mut self, answer: Option<&str>, now: Instant) {
        self.due = Some(answer.map(last_letters));
        (self.ready_since, self.latest.1) = (None, now);
    }

    pub(super) fn is_over(&mut self, screen: String, is_ready: bool, now: Instant) -> bool {
        if self.is_over || !self.is_under_way {
            return self.is_over;
        }
        if screen != self.latest.0 {
            self.latest = (screen, now);
        }
        self.was_busy |= !is_ready;
        self.ready_since = is_ready.then(|| self.ready_since.unwrap_or(now));
        let Some(ready_since) = self.ready_since else { return false };
        let has_lasted = |since: Instant, time: Duration| now - since >= time.mul_f64(self.scale);
        let (screen, still_since) = &self.latest;
        self.is_over = match (&self.due, self.was_busy) {
            (None, was_busy) => was_busy && has_lasted(*still_since, WHILE),
            (Some(Some(words)), was_busy) if shows(screen, words) => {
                has_lasted(if was_busy { ready_since } else { *still_since }, MOMENT)
            }
            (Some(None), true) => has_lasted(ready_since, MOMENT),
            (Some(_), true) => has_lasted(ready_since, WHILE),
            (Some(_), false) => has_lasted(*still_since, WHILE),
        };
        self.is_over
    }
}

pub(super) fn last_letters(text: &str) -> String {
    let letters = letters_of(text);
    letters[letters.len().saturating_sub(LETTERS)..].to_owned()
}

/// However the words are wrapped or framed.
pub(super) fn shows(screen: &str, letters: &str) -> bool {
    letters_of(screen).contains(letters)
}

pub(super) fn letters_of(text: &str) -> String {
    text.chars().filter(char::is_ascii_alphanumeric).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// When the turn is first taken to be over, of screens that come a tenth of a second apart.
    /// The last stays. One that holds `>` is ready.
    fn end_of(answered_at: Option<usize>, screens: &[&str]) -> Option<usize> {
        let (mut turn, start) = (Turn::new(1.0), Instant::now());
        turn.begin();
        (0..100).find(|tick| {
            let (now, screen) = (
                start + Duration::from_millis(100) * *tick as u32,
                screens[(*tick).min(screens.len() - 1)],
            );
            if answered_at == Some(*tick) {
                turn.expect_end(Some("All done"), now);
            }
            turn.is_over(screen.to_owned(), screen.contains('>'), now)
        })
    }

    #[test]
    fn an_answer_ends_the_turn_once_it_is_shown_and_the_runner_is_ready() {
        assert_eq!(end_of(Some(1), &["busy", "busy", "| All |\n| done | >"]), Some(5));
        assert_eq!(end_of(Some(1), &["busy", "All done"]), None);
        // A screen that lags behind is not taken for the end.
        assert_eq!(end_of(Some(0), &[">", ">", ">", ">", ">", "busy", "All done >"]), Some(9));
    }

    #[test]
    fn a_screen_that_is_always_ready_ends_no_turn_without_a_cause() {
        assert_eq!(end_of(None, &[">"]), None);
        assert_eq!(end_of(Some(2), &[">", ">", ">", "All done > a", "All done > b"]), Some(7));
    }

    #[test]
    fn a_flicker_between_two_calls_is_no_end() {
        assert_eq!(end_of(None, &["busy", ">", ">", ">", ">", ">", "busy"]), None);
        assert_eq!(end_of(None, &["busy", "error >"]), Some(31));
        // A spinner shows work that the manifest's patterns miss.
        assert_eq!(end_of(None, &[&["busy"][..], &["/ >", "- >"].repeat(50)].concat()), None);
    }
}
