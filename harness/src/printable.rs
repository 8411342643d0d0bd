//! Keeps text from a runner or a user from acting on whatever shows it.

/// GitHub's workflow commands.
const LOG_COMMANDS: [&str; 16] = [
    "add-mask",
    "add-matcher",
    "add-path",
    "debug",
    "echo",
    "endgroup",
    "error",
    "group",
    "notice",
    "remove-matcher",
    "save-state",
    "set-env",
    "set-output",
    "set-secret",
    "stop-commands",
    "warning",
];

/// Spells out what a terminal, a page or a CI log would obey: control and direction characters,
/// and a character of each log command.
pub fn printable(text: &str) -> String {
    let obeyed = |c: char| match c {
        // Direction marks, embeddings, overrides and isolates.
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
            true
        }
        // Line and paragraph separators, and two that XML forbids.
        '\u{2028}' | '\u{2029}' | '\u{fffe}' | '\u{ffff}' => true,
        _ => c.is_control(),
    };
    let mut line = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        match c {
            '[' | ':' if opens_log_command(&text[..at], &text[at..]) => {
                line.extend(c.escape_unicode());
            }
            _ if obeyed(c) => line.extend(c.escape_default()),
            _ => line.push(c),
        }
    }
    line
}

/// Whether `rest` begins with the bracket of `##[error]`, `##vso[` or their like, which count
/// anywhere in a line, or with the second colon of `::error::`.
fn opens_log_command(before: &str, rest: &str) -> bool {
    let Some(name) = rest.strip_prefix(':') else {
        return before.trim_end_matches(|c: char| c.is_ascii_alphabetic()).ends_with("##");
    };
    let Some(before) = before.strip_suffix(':') else { return false };
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '-';
    let name = name.split(|c| !is_in_name(c)).next().unwrap_or_default();
    // After a word, as in `suite::scenario`, only the name tells a command from other text.
    !name.is_empty() && !before.ends_with(is_in_name)
        || LOG_COMMANDS.iter().any(|command| command.eq_ignore_ascii_case(name))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::printable;

    #[test]
    fn log_commands_are_spelled_out_and_ordinary_text_is_not() {
        assert_eq!(printable("a ##[error]b"), r"a ##\u{5b}error]b");
        assert_eq!(printable("a::error file=b::c"), r"a:\u{3a}error file=b::c");
        assert_eq!(printable(" ::any-later-one::"), r" :\u{3a}any-later-one::");
        for plain in ["secrets::ignored-dotenv", "std::io::Result", "## [a] #[b] c[0]", "a :: b"] {
            assert_eq!(printable(plain), plain);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn no_log_command_survives_and_a_second_pass_changes_nothing(
            text in r"(#|##|\[|:|::|error|vso|teamcity|add-mask|a| |\n|##\[|::error::){0,12}",
        ) {
            let line = printable(&text);
            for command in ["##[", "##vso[", "##teamcity[", "::error::", "::error ", "::add-mask::"] {
                prop_assert!(!line.contains(command), "{line}");
            }
            prop_assert_eq!(printable(&line), line);
        }
    }

    #[test]
    fn every_kind_of_direction_character_is_spelled_out() {
        assert_eq!(
            printable("é\u{61c}\u{200e}\u{200f}\u{202e}\u{2067}"),
            r"é\u{61c}\u{200e}\u{200f}\u{202e}\u{2067}"
        );
    }
}
