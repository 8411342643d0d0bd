//! Git's config syntax. An include is a key like any other, and is not followed.

use std::iter::Peekable;
use std::str::Chars;

type Text<'a> = Peekable<Chars<'a>>;

/// Each key with its value, as `git config --list` names it. Nothing if git would refuse the text.
pub(super) fn parse(text: &str) -> Option<Vec<(String, String)>> {
    let mut text = text.trim_start_matches('\u{feff}').chars().peekable();
    let (mut section, mut settings) = (String::new(), Vec::new());
    while let Some(next) = text.peek().copied() {
        match next {
            _ if next.is_whitespace() => drop(text.next()),
            '#' | ';' => drop(text.find(|c| *c == '\n')),
            '[' => section = header(&mut text)?,
            _ if next.is_ascii_alphabetic() => {
                let key = word(&mut text, |c| c == '-');
                while text.next_if(|c| matches!(c, ' ' | '\t' | '\r')).is_some() {}
                let value = match text.next() {
                    Some('=') => value(&mut text)?,
                    Some('\n') | None => "true".to_owned(),
                    Some(_) => return None,
                };
                settings.push((format!("{section}.{key}"), value));
            }
            _ => return None,
        }
    }
    Some(settings)
}

fn word(text: &mut Text, also: fn(char) -> bool) -> String {
    let letters = std::iter::from_fn(|| text.next_if(|c| c.is_ascii_alphanumeric() || also(*c)));
    letters.map(|c| c.to_ascii_lowercase()).collect()
}

fn header(text: &mut Text) -> Option<String> {
    text.next();
    let mut name = word(text, |c| matches!(c, '-' | '.'));
    while text.next_if(|c| matches!(c, ' ' | '\t')).is_some() {}
    if text.next_if_eq(&'"').is_some() {
        name.push('.');
        loop {
            match text.next()? {
                '"' => break,
                '\\' => name.push(text.next()?),
                other => name.push(other),
            }
        }
    }
    text.next_if_eq(&']').and(Some(name))
}

fn value(text: &mut Text) -> Option<String> {
    // Blanks count only within quotes, or with something on both sides.
    let (mut value, mut kept, mut is_quoted) = (String::new(), 0, false);
    while let Some(next) = text.next().filter(|c| *c != '\n') {
        match next {
            '#' | ';' if !is_quoted => {
                text.find(|c| *c == '\n');
                break;
            }
            _ if next.is_ascii_whitespace() && !is_quoted => {
                value.extend((!value.is_empty()).then_some(next));
                continue;
            }
            '"' => is_quoted = !is_quoted,
            '\\' => match text.find(|c| *c != '\r')? {
                '\n' => continue,
                'n' => value.push('\n'),
                't' => value.push('\t'),
                'b' => value.push('\u{8}'),
                literal @ ('"' | '\\') => value.push(literal),
                _ => return None,
            },
            _ => value.push(next),
        }
        kept = value.len();
    }
    value.truncate(kept);
    (!is_quoted).then_some(value)
}
