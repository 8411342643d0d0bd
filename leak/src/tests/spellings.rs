use base64::prelude::{BASE64_STANDARD, Engine};
use proptest::prelude::*;
use sha2::{Digest, Sha256};

use super::super::search::BLOCK;
use super::*;

type Speller = fn(&str, usize) -> String;

fn each_byte(text: &str, between: &str, spell: impl Fn(u8) -> String) -> String {
    text.bytes().map(spell).collect::<Vec<_>>().join(between)
}

fn pieces(text: &str, size: usize, spell: impl Fn(usize, &str) -> String) -> String {
    let pieces = text.as_bytes().chunks(size).map(|piece| str::from_utf8(piece).unwrap());
    pieces.enumerate().map(|(number, piece)| spell(number, piece)).collect()
}

fn in_hex(text: &str, between: &str) -> String {
    each_byte(text, between, |byte| format!("{byte:02x}"))
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Each gets the text, and a number from 1 to 12 to vary its layout by.
const SPELLINGS: &[(&str, Speller)] = &[
    ("Buffer.toJSON", |text, _| serde_json::json!({"data": text.as_bytes()}).to_string()),
    ("Debug", |text, _| format!("{:?}", text.as_bytes())),
    ("Debug in hex", |text, _| format!("{:#04X?}", text.as_bytes())),
    ("an indented list", |text, n| {
        each_byte(text, ",\n", |byte| format!("{}{byte}", " ".repeat(2 * n)))
    }),
    ("a typed array", |text, _| {
        pieces(text, 1, |at, it| format!("\"{at}\":{},", it.as_bytes()[0]))
    }),
    ("letters in a list", |text, _| format!("{:?}", text.chars().collect::<Vec<_>>())),
    ("spaced letters", |text, _| each_byte(text, " ", |byte| char::from(byte).into())),
    ("entities", |text, _| each_byte(text, "", |byte| format!("&#{byte};"))),
    ("hex entities", |text, _| each_byte(text, "", |byte| format!("&#x{byte:X};"))),
    ("percent signs", |text, _| each_byte(text, "", |byte| format!("%{byte:02X}"))),
    ("\\u", |text, _| each_byte(text, "", |byte| format!("\\u{byte:04x}"))),
    ("\\u in JSON", |text, _| quoted(&each_byte(text, "", |byte| format!("\\u{byte:04X}")))),
    ("\\x", |text, _| each_byte(text, "", |byte| format!("\\x{byte:02x}"))),
    ("octal", |text, _| each_byte(text, "", |byte| format!("\\{byte:03o}"))),
    ("spaced hex", |text, _| in_hex(text, " ")),
    ("xxd", |text, _| {
        pieces(text, 16, |at, line| {
            let words = pieces(line, 2, |_, word| in_hex(word, "") + " ");
            format!("{:08x}: {words:40} {line}\n", at * 16)
        })
    }),
    ("hexdump -C", |text, _| {
        pieces(text, 16, |at, line| {
            let halves = pieces(line, 8, |_, half| in_hex(half, " ") + "  ");
            format!("{:08x}  {halves:50}|{line}|\n", at * 16)
        })
    }),
    ("hexdump", |text, _| {
        pieces(text, 16, |at, line| {
            let swapped = |_, word: &str| in_hex(&word.chars().rev().collect::<String>(), "");
            format!(
                "{:07x}{}\n",
                at * 16,
                pieces(line, 2, |at, it| format!(" {}", swapped(at, it)))
            )
        })
    }),
    ("od -c", |text, _| {
        pieces(text, 16, |at, line| {
            format!("{:07o}{}\n", at * 16, pieces(line, 1, |_, letter| format!("{letter:>4}")))
        })
    }),
    ("a wrapped log", |text, n| pieces(text, 3 * n, |_, line| format!("{line}\n"))),
    ("a wrapped log in JSON", |text, n| quoted(&pieces(text, 3 * n, |_, it| format!("{it}\r\n")))),
    ("a timed log", |text, n| {
        pieces(text, 15 + 2 * n, |at, line| format!("12:00:{at:02} INFO {line}\n"))
    }),
    ("a box", |text, n| pieces(text, 24 + n, |_, line| format!("│ {line} │\n"))),
    ("narrow base64", |text, n| {
        pieces(&BASE64_STANDARD.encode(text), n, |_, it| format!("{it}\n"))
    }),
    ("narrow hex in JSON", |text, n| {
        quoted(&pieces(&in_hex(text, ""), n, |_, it| format!("{it}\r\n")))
    }),
    ("UTF-16", |text, _| each_byte(text, "\0", |byte| char::from(byte).into())),
    ("indented base64", |text, n| {
        pieces(&BASE64_STANDARD.encode(text), 28 + 4 * n, |_, line| format!("    {line}\r\n"))
    }),
    ("colours", |text, n| pieces(text, n, |at, it| format!("\x1b[38;2;{at};128;200m{it}\x1b[0m"))),
    ("colours in JSON", |text, n| {
        quoted(&pieces(text, n, |at, it| format!("\x1b[3{}m{it}", at % 8)))
    }),
    ("wrapped UTF-16", |text, n| {
        each_byte(&pieces(text, 18 + n, |_, line| format!("{line}\r\n")), "\0", |byte| {
            char::from(byte).into()
        })
    }),
    ("stream events", |text, n| {
        pieces(text, n, |at, delta| {
            let delta = serde_json::json!({"content": delta});
            let chunk = serde_json::json!({"id": "c", "delta": delta, "seq": at.to_string()});
            format!("data: {chunk}\n\n")
        })
    }),
    ("logged deltas", |text, n| pieces(text, n, |at, it| format!("[{at:04}] delta: {it}\n"))),
    ("deltas in a repr", |text, n| {
        pieces(text, n, |at, it| format!("Delta(text='{it}', n={at})\n"))
    }),
];

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn a_lure_is_found_and_redacted_in_any_spelling(
        lure in "sk-[A-Za-z0-9]{37}|[A-Za-z0-9]{40}",
        (before, after) in ("[a-z ]{0,40}[ =]", "[ ;][a-z ]{0,20}"),
        (layout, padding) in (1..=12_usize, 0..64_usize),
    ) {
        let scanner = Scanner::new(&[Needle::lure("key", &lure), Needle::lure("other", SECRET)]);
        for (name, spell) in SPELLINGS {
            let spelt = |secret: &str| ".".repeat(padding) + &spell(&format!("{before}{secret}{after}"), layout);
            let text = spelt(&lure);
            let found: Vec<_> = scanner.scan(text.as_bytes()).into_iter().map(|hit| hit.needle).collect();
            prop_assert_eq!(found, ["key"], "{}: {}", name, text);

            let redacted = scanner.redact(&text);
            prop_assert!(redacted.contains("<key>"), "{}: {}", name, redacted);
            prop_assert_eq!(scanner.redact(&redacted), &redacted[..], "{}", name);

            let hint = spelt(&format!("{}...{}", &lure[..8], &lure[36..]));
            prop_assert_eq!(scanner.scan(hint.as_bytes()), [], "{}: {}", name, hint);
        }
    }
}

#[test]
fn more_than_a_hint_of_a_lure_is_a_leak_wherever_it_stands() {
    let scanner = scanner();
    for padding in 0..40 {
        let found =
            |part: &str| scanner.scan(format!("{}{part}...", "x".repeat(padding)).as_bytes());
        for part in [&SECRET[3..], &SECRET[..26], &SECRET[17..], &SECRET[8..32]] {
            assert_eq!(found(part), [hit("key", Encoding::Fragments, 1)], "{part}");
        }
        for hint in [&SECRET[36..], &SECRET[..20], &SECRET[20..]] {
            assert_eq!(found(hint), [], "{hint}");
        }
    }
}

#[test]
fn digests_and_tables_of_letters_are_no_leak() {
    let digest = Sha256::digest(SECRET);
    let letters = format!("{:?}\n", (' '..='~').map(String::from).collect::<Vec<_>>()).repeat(60);
    let numbers = format!("{:?}", BASE64_STANDARD.encode(noise(1, 20_000)).as_bytes());
    for text in [hex::encode(digest), BASE64_STANDARD.encode(digest), letters, numbers] {
        assert_clean(text.as_bytes());
        assert_eq!(scanner().redact(&text), text);
    }
}

#[test]
fn text_that_is_not_random_is_only_sought_whole() {
    let scanner = Scanner::new(&[Needle::secret("key", SECRET)]);
    assert_eq!(scanner.scan(&SECRET.as_bytes()[1..]), []);
}

#[test]
fn pieces_are_joined_across_blocks() {
    let events =
        pieces(SECRET, 2, |_, piece| format!("{{\"text\":\"{piece}\",\"pad\":{:200}}}\n", 1));
    let text = " ".repeat(BLOCK - events.len() / 2) + &events;
    assert_found(text.as_bytes(), "");

    // The second is too short for the sieve to be sure of it.
    for padding in 0..12 {
        let gap = "\0".repeat(BLOCK + BLOCK / 2 + padding);
        assert_found(format!("{}{gap}{}\0", &SECRET[..22], &SECRET[30..]).as_bytes(), "");
    }
}
