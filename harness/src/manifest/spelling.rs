//! Guesses what a misspelt name was meant to be.

/// Longer text is no slip for any name, and would be slow to compare.
const LONGEST_SLIP: usize = 256;

/// The choice that `wrong` is most likely a slip for.
pub fn closest<'a>(wrong: &str, choices: &[&'a str]) -> Option<&'a str> {
    let wrong = (wrong.len() <= LONGEST_SLIP).then(|| wrong.to_lowercase())?;
    let score = |choice: &str| strsim::jaro_winkler(&wrong, &choice.to_lowercase());
    let scored = choices.iter().map(|choice| (score(choice), *choice));
    scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
}

/// Asks whether the [`closest`] choice was meant.
pub(super) fn did_you_mean(wrong: &str, choices: &[&str]) -> Option<String> {
    closest(wrong, choices).map(|choice| format!("did you mean `{choice}`?"))
}

/// The same question as an aside to a message, or nothing.
pub fn aside_for_slip(wrong: &str, choices: &[&str]) -> String {
    did_you_mean(wrong, choices).map_or(String::new(), |question| format!(" ({question})"))
}

/// The likely choice, or else all of them.
pub fn suggest(wrong: &str, choices: &[&str]) -> String {
    did_you_mean(wrong, choices).unwrap_or_else(|| format!("use one of: {}", choices.join(", ")))
}
