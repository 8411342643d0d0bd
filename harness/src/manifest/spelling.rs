//! Guesses what a misspelt name was meant to be.

/// The choice that `wrong` is most likely a slip for.
pub fn closest<'a>(wrong: &str, choices: &[&'a str]) -> Option<&'a str> {
    let wrong = wrong.to_lowercase();
    let score = |choice: &str| strsim::jaro_winkler(&wrong, &choice.to_lowercase());
    let scored = choices.iter().map(|choice| (score(choice), *choice));
    scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
}

/// The likely choice, or else all of them.
pub fn suggest(wrong: &str, choices: &[&str]) -> String {
    match closest(wrong, choices) {
        Some(choice) => format!("did you mean `{choice}`?"),
        None => format!("use one of: {}", choices.join(", ")),
    }
}
