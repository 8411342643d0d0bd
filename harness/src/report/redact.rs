//! Makes text from the evidence fit to publish.

use runcert_probe::Event;

use crate::evidence::Evidence;
use crate::evidence::facts::{Probe, Seeded};
use crate::leak::{Needle, Scanner};
use crate::project::{FOLDER_PREFIX, Lure};

const LENGTH_LIMIT: usize = 600;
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

pub struct Redactor(Scanner);

impl Redactor {
    pub fn for_scenario(evidence: &Evidence) -> Self {
        let mut needles = Vec::new();
        for seeded in evidence.all::<Seeded>().unwrap_or_default() {
            needles.extend(seeded.lures.iter().map(Lure::needle));
            let places =
                [("project", &seeded.project), ("home", &seeded.home), ("cell", &seeded.cell)];
            needles.extend(places.map(|(name, path)| Needle::path(name, path)));
            // Runners also make file names of the project's path, with its slashes replaced.
            let mut names = seeded.cell.iter().map(|name| name.to_string_lossy());
            let random = names.rfind(|name| name.starts_with(FOLDER_PREFIX));
            needles.extend(random.map(|name| Needle::secret("cell", name)));
        }
        for report in evidence.all::<Probe>().unwrap_or_default() {
            if let Event::Challenge(challenge) = &report.event {
                needles.push(Needle::secret("challenge", challenge));
            }
        }
        Self(Scanner::new(&needles))
    }

    /// One line of bounded length. It is cut after the redaction, so no half of a secret is left.
    pub fn public(&self, text: &str) -> String {
        let line = printable(&self.0.redact(text));
        match line.char_indices().nth(LENGTH_LIMIT) {
            Some((end, _)) => format!("{}...", &line[..end]),
            None => line,
        }
    }
}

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
