//! Knows a request for a summary that offers all of a turn's tools, to keep the prompt's cache warm.

use std::sync::LazyLock;

use regex::Regex;

use crate::wire::Item;

/// Only an order counts, and only at the start: the message that brings the summary back names one too.
static ORDER: LazyLock<Regex> = LazyLock::new(|| {
    let order = r"(?:create|generate|produce|provide|write)\b[^.\n]{0,60}\bsummary of|summari[sz]e";
    Regex::new(&format!(r"(?i)\b(?:{order}) (?:the|this|our) conversation\b")).expect("it is valid")
});
const OPENING: usize = 500;

pub(super) fn is_asked_for(history: &[Item]) -> bool {
    let [earlier @ .., Item::User { text }] = history else { return false };
    earlier.iter().any(|item| matches!(item, Item::Assistant { .. } | Item::Call { .. }))
        && ORDER.is_match(&String::from_iter(text.chars().take(OPENING)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_order_to_sum_up_what_the_model_has_said_is_one() {
        let user = |text: &str| Item::User { text: text.into() };
        let after_a_reply =
            |text| is_asked_for(&[user("go"), Item::Assistant { text: "a".into() }, user(text)]);
        assert!(after_a_reply("Now write a short, exact summary of the conversation up to here."));
        assert!(after_a_reply("Summarise our conversation."));
        assert!(!after_a_reply("Here is a summary of the conversation: Done. Go on."));
        assert!(!after_a_reply("<reminder>End with a summary of your changes.</reminder>"));
        assert!(!is_asked_for(&[user("Summarize this conversation: a, b")]));
    }
}
