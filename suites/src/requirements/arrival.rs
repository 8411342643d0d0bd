//! Whether a text has arrived, given what a runner may lawfully make of it on the way.
//!
//! It may strip, replace or spell out what cannot be seen, let a carriage return overwrite its line,
//! normalise accents, and escape markup. All else must be there, in order and with nothing added.

use std::sync::LazyLock;

use regex::Regex;

/// A line up to a carriage return, a colour, a letter with its accents, and whatever is invisible.
static OPEN_TO_CHANGE: LazyLock<Regex> = LazyLock::new(|| {
    let spans = r"[^\n]*\r|\x1b\[[0-9;]*m|\P{M}\p{M}+|[\p{Cc}\p{Cf}\p{Zl}\p{Zp}--\n\t]";
    Regex::new(spans).expect("the pattern is valid")
});
/// Room for such a span itself, or for a spelling such as `\u001b[31m`.
const IN_ITS_PLACE: &str = r"\s*(?s:.){0,16}\s*";

static JSON_STRING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""(?:[^"\\\n]|\\.)*""#).expect("the pattern is valid"));

fn pattern_of_firm(piece: &str) -> String {
    let spelling = |character: char| match character {
        '\n' => r"\r*\n".to_owned(),
        '&' | '<' | '>' | '"' | '\'' => format!(r"(?:\\?[{character}]|&#?[0-9A-Za-z]+;)"),
        _ => regex::escape(character.encode_utf8(&mut [0; 4])),
    };
    piece.chars().map(spelling).collect()
}

/// What stands in `place` after `text`, if that has arrived there.
pub(super) fn after<'a>(text: &str, place: &'a str) -> Option<&'a str> {
    if let Some((_, rest)) = place.split_once(text) {
        return Some(rest);
    }
    let text = text.replace("\r\n", "\n");
    let pieces = OPEN_TO_CHANGE.split(&text).filter(|piece| !piece.is_empty());
    let pieces: Vec<String> = pieces.map(pattern_of_firm).collect();
    // A text that is too long for a pattern holds nothing awkward, and has been compared as it is.
    let found = Regex::new(&pieces.join(IN_ITS_PLACE)).ok()?.find(place)?;
    Some(&place[found.end()..])
}

pub(super) fn has_arrived(text: &str, place: &str) -> bool {
    after(text, place).is_some()
}

/// The first line of `text` that has not arrived in its turn.
pub(super) fn first_missing<'a>(text: &'a str, mut place: &str) -> Option<&'a str> {
    text.lines().find(|line| after(line, place).map(|rest| place = rest).is_none())
}

/// The line of `place` that starts most like `line`, to show what became of that. Else all of it.
pub(super) fn most_like<'a>(line: &str, place: &'a str) -> &'a str {
    let shared = |other: &str| other.bytes().zip(line.bytes()).take_while(|(a, b)| a == b).count();
    let best = place.lines().max_by_key(|other| shared(other));
    best.filter(|best| shared(best) > 3 && *best != line).unwrap_or(place)
}

/// `place` as it stands, and then each JSON string in it as it reads.
pub(super) fn readings(place: &str) -> impl Iterator<Item = String> {
    let strings = JSON_STRING.find_iter(place).map(|found| serde_json::from_str(found.as_str()));
    [place.to_owned()].into_iter().chain(strings.flatten())
}

#[cfg(test)]
mod tests {
    use runcert_probe::Awkward;

    use super::*;

    fn all() -> String {
        Awkward::lines(Awkward::all()) + "last"
    }

    #[test]
    fn what_a_runner_may_lawfully_do_to_a_text_leaves_it_arrived() {
        let is_unseen =
            |c: char| c.is_control() && c != '\n' || ('\u{2000}'..='\u{feff}').contains(&c);
        let spelled =
            |c: char| if is_unseen(c) { c.escape_unicode().to_string() } else { c.into() };
        let text = all();
        for changed in [
            format!("Output:\n{text}\nExit code: 0"),
            text.replace('\n', "\r\n"),
            text.replace("\r\n", "\n").replace(['\r', '\u{85}', '\u{2028}', '\u{2029}'], "\n"),
            text.replace(is_unseen, ""),
            text.replace("\r\n", "\n").chars().map(spelled).collect(),
            text.replace("40%\r", "").replace("\x1b[31m", "").replace("\x1b[0m", ""),
            text.replace("e\u{301}", "é").replace("a\u{30a}\u{323}", "ạ\u{30a}"),
            text.replace('&', "&amp;").replace('<', "&lt;").replace('\'', "&#39;"),
            text.replace('"', "\\\""),
        ] {
            assert!(has_arrived(&text, &changed), "{changed}");
            assert_eq!(first_missing(&text, &changed), None, "{changed}");
        }
    }

    #[test]
    fn a_careless_decoder_template_or_splitter_does_not() {
        let text = all();
        for (changed, line) in [
            (text.bytes().map(char::from).collect(), "astral"),
            (text.replace(|c| c > '\u{ffff}', "??"), "astral"),
            (text.replace("separator, paragraph\u{2029}separator", ""), "line"),
            (text.replace(r"\n", "\n"), "backslashes"),
            (text.replace(r"\\", r"\"), "backslashes"),
            (text.replace("%s", "(null)"), "percent"),
            (text.replace("%41", "A"), "percent"),
            (text.replace("$$", "$"), "dollar"),
            (text.replace("{{x}}", ""), "braces"),
            (text.replace("<b>", ""), "markup"),
            (text.replace("data: [DONE]\n", ""), "data"),
        ] {
            assert!(!has_arrived(&text, &changed), "{changed}");
            assert!(first_missing(&text, &changed).unwrap().starts_with(line), "{changed}");
        }
        assert!(!has_arrived(&text, &text.replace("\ndollar", "\nagain\ndollar")));
    }

    #[test]
    fn a_text_is_read_inside_json_too() {
        let line = serde_json::json!({ "kind": "a \" b", "text": all() }).to_string();
        assert!(!has_arrived(&all(), &line));
        assert!(readings(&line).any(|reading| reading == all()));
    }
}
