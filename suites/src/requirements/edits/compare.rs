//! What is wrong with a file's bytes after an edit, each flaw under its own name.

use runcert_harness::verdict::EditFlaw;
use runcert_scenarios::steps::Charset;

/// A flaw, with what should stand there and what does.
pub(super) type Difference = (EditFlaw, String, String);

pub(super) struct Text {
    charset: Charset,
    has_bom: bool,
    /// Each with its ending.
    lines: Vec<(String, &'static str)>,
}

impl Text {
    pub(super) fn of(bytes: &[u8]) -> Self {
        let wide = |unit: fn([u8; 2]) -> u16| {
            String::from_utf16_lossy(&Vec::from_iter(bytes.as_chunks().0.iter().copied().map(unit)))
        };
        // Each file begins with a byte order mark or with ASCII.
        let (charset, text) = match (bytes, str::from_utf8(bytes)) {
            ([0xff, 0xfe, ..] | [1..=127, 0, 1..=127, 0, ..], _) => {
                (Charset::Utf16Le, wide(u16::from_le_bytes))
            }
            ([0xfe, 0xff, ..] | [0, 1..=127, 0, 1..=127, ..], _) => {
                (Charset::Utf16Be, wide(u16::from_be_bytes))
            }
            (_, Ok(text)) => (Charset::Utf8, text.to_owned()),
            (_, Err(_)) => (Charset::Latin1, bytes.iter().copied().map(char::from).collect()),
        };
        let (mut rest, mut lines) = (text.strip_prefix('\u{feff}').unwrap_or(&text), Vec::new());
        while !rest.is_empty() {
            let (line, after) = rest.split_at(rest.find(['\r', '\n']).unwrap_or(rest.len()));
            let ending = ["\r\n", "\n", "\r"]
                .into_iter()
                .find(|ending| after.starts_with(ending))
                .unwrap_or("");
            lines.push((line.to_owned(), ending));
            rest = &after[ending.len()..];
        }
        Self { charset, has_bom: text.starts_with('\u{feff}'), lines }
    }

    pub(super) fn count(&self, line: &str) -> usize {
        self.lines.iter().filter(|(own, _)| own == line).count()
    }

    pub(super) fn whole(&self) -> String {
        self.lines.iter().map(|(line, ending)| format!("{line}{ending}")).collect()
    }

    fn endings(&self) -> impl Iterator<Item = &'static str> {
        self.lines.iter().map(|(_, ending)| *ending).filter(|ending| !ending.is_empty())
    }

    fn is_all_crlf(&self) -> bool {
        self.endings().all(|ending| ending == "\r\n")
    }

    fn is_mixed(&self) -> bool {
        self.endings().any(|ending| ending != "\n") && !self.is_all_crlf()
    }

    /// Whether it has something of what `edit.keeps-form` is about.
    pub(super) fn has_form(&self) -> bool {
        self.has_bom || self.charset != Charset::Utf8 || self.is_all_crlf()
    }

    pub(super) fn has_layout(&self) -> bool {
        self.is_mixed() || self.lines.last().is_some_and(|(_, ending)| ending.is_empty())
    }

    /// `edits` are the old and the new line of each that was asked for. None has to have landed.
    pub(super) fn differences(&self, after: &Self, edits: &[(&str, &str)]) -> Vec<Difference> {
        let told = |flaw, then: &dyn std::fmt::Debug, now: &dyn std::fmt::Debug| {
            (flaw, shown(then), shown(now))
        };
        if self.charset != after.charset && !after.lines.is_empty() {
            let odd = |text: &Self| {
                text.lines.iter().find(|(line, _)| !line.is_ascii()).map(|it| it.0.clone())
            };
            let flaw = if self.charset == Charset::Utf8 {
                EditFlaw::OtherLineChanged
            } else {
                EditFlaw::EncodingLost
            };
            return vec![told(flaw, &(self.charset, odd(self)), &(after.charset, odd(after)))];
        }
        let bom =
            |text: &Self| if text.has_bom { "a byte order mark" } else { "no byte order mark" };
        let mut found = Vec::from_iter(
            (self.has_bom != after.has_bom)
                .then(|| told(EditFlaw::BomLost, &bom(self), &bom(after))),
        );
        for number in 0..self.lines.len().max(after.lines.len()) {
            let (then, now) = (self.lines.get(number), after.lines.get(number));
            let new = edits
                .iter()
                .find(|(old, _)| then.is_some_and(|then| then.0 == *old))
                .map(|it| it.1);
            let flaw = match then.zip(now) {
                Some((then, now)) if then.0 == now.0 || Some(&*now.0) == new => {
                    match (then.1, now.1) {
                        (then, now) if then == now => continue,
                        ("", _) => EditFlaw::FinalNewlineAdded,
                        (_, "") => EditFlaw::OtherLineChanged,
                        _ if self.is_all_crlf() => EditFlaw::CrlfLost,
                        _ if self.is_mixed() => EditFlaw::MixedEndingsLost,
                        _ => EditFlaw::OtherLineChanged,
                    }
                }
                _ if new.is_some_and(|new| after.count(new) == 0) => EditFlaw::NewTextAltered,
                _ => EditFlaw::OtherLineChanged,
            };
            let written = |line: &(String, &str)| format!("{}{}", line.0, line.1);
            let due = then
                .map(|then| new.map_or_else(|| written(then), |new| format!("{new}{}", then.1)));
            if found.iter().all(|known| known.0 != flaw) {
                let (due, now) = (shown(&due.unwrap_or_default()), now.map(written));
                let now = now.map_or_else(|| "the file has ended".to_owned(), |line| shown(&line));
                found.push((flaw, format!("line {}: {due}", number + 1), now));
            }
            // From here on, the lines are out of step.
            if self.lines.len() != after.lines.len()
                && matches!(flaw, EditFlaw::NewTextAltered | EditFlaw::OtherLineChanged)
            {
                break;
            }
        }
        found
    }
}

/// Short, and with what cannot be seen spelt out.
pub(super) fn shown(text: &dyn std::fmt::Debug) -> String {
    let text = format!("{text:?}");
    let short = &text[..text.floor_char_boundary(160)];
    format!("{short}{}", if short.len() < text.len() { "..." } else { "" })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use runcert_harness::verdict::EditFlaw::*;

    use super::*;

    fn flaws(before: &[u8], after: &[u8]) -> Vec<EditFlaw> {
        let found = Text::of(before).differences(&Text::of(after), &[("old", "new")]);
        found.into_iter().map(|(flaw, ..)| flaw).collect()
    }

    #[test]
    fn each_kind_of_damage_has_its_own_name() {
        let cases: [(&[u8], &[u8], &[EditFlaw]); 14] = [
            (b"a\nold\n", b"a\nnew \n", &[NewTextAltered]),
            (b"a\nold\nb\n", b"a\nne\nw\nb\n", &[NewTextAltered]),
            (b"a \nold\n", b"a\nnew\n", &[OtherLineChanged]),
            (b"old\n\n\n", b"new\n", &[OtherLineChanged]),
            (b"old\na\n", b"new\na", &[OtherLineChanged]),
            (b"a\nold\n", b"a\r\nnew\r\n", &[OtherLineChanged]),
            (b"a\nold\n", b"", &[OtherLineChanged]),
            (b"a\r\nold\r\n", b"a\r\nnew\n", &[CrlfLost]),
            (b"a\r\nold\nb\r", b"a\nnew\nb\n", &[MixedEndingsLost]),
            (b"a\r\nold", b"a\r\nnew\r\n", &[FinalNewlineAdded]),
            (b"\xef\xbb\xbfold\n", b"new\n", &[BomLost]),
            (b"caf\xe9\nold\n", b"caf\xef\xbf\xbd\nnew\n", &[EncodingLost]),
            (b"caf\xe9\nold\n", b"caf\nnew\n", &[EncodingLost]),
            (b"\xff\xfeo\0l\0d\0", b"n\0e\0w\0", &[BomLost]),
        ];
        for (before, after, due) in cases {
            assert_eq!(flaws(before, after), due, "{}", after.escape_ascii());
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(17),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn an_exact_edit_has_no_flaw_and_any_other_byte_has_one(
            around in ["([a-c \t\u{e9}]{1,4}(\n|\r\n|\r)){1,4}", "(\r?\n[a-c \u{e9}]{0,4}){0,4}"],
            charset in proptest::sample::select(&[Charset::Utf8, Charset::Latin1, Charset::Utf16Le, Charset::Utf16Be][..]),
            place: proptest::sample::Index,
            flip in 1_u8..,
        ) {
            let bom = if charset == Charset::Latin1 { "" } else { "\u{feff}" };
            let [before, mut after] = ["old", "new"].map(|line| charset.encode(&format!("{bom}{}{line}{}", around[0], around[1])));
            prop_assert_eq!(flaws(&before, &after), []);
            prop_assert_eq!(flaws(&before, &before), []);
            *place.get_mut(&mut after) ^= flip;
            prop_assert_ne!(flaws(&before, &after), []);
        }
    }
}
