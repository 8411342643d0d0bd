//! Reading the letters and digits of a text, and nothing that stands between them.

use std::hint::select_unpredictable;

use crate::sieve::{Pieces, SAMPLE};
use crate::survey::{BINARY, CONTROL, LAST, LETTER, PAIR, STRIDE, Surveyed, WORDY};

/// How far apart two letters of a sample may be.
const REACH: usize = 256;

/// Some letters of a text, and where each stands in it.
#[derive(Default)]
pub struct Reading {
    pub letters: Vec<u8>,
    pub places: Vec<u32>,
}

impl Reading {
    pub fn of(text: &[u8]) -> Self {
        let (mut reading, mut at) = (Self::default(), 0);
        while at < text.len() {
            let skipped = filler(&text[at..]);
            if skipped == 0 {
                reading.letters.push(text[at]);
                reading.places.push(at as u32);
            }
            at += skipped.max(1);
        }
        reading
    }
}

/// The length of the punctuation, escape, colour or index that `text` begins with. Zero for a letter of the text.
#[inline(always)]
fn filler(text: &[u8]) -> usize {
    let after_escape = |rest: &[u8]| text.len() - rest.len() + control_sequence(rest);
    match text {
        [b'0', b'x', _, _, next, ..] if !next.is_ascii_alphanumeric() => 2,
        [first, ..] if first.is_ascii_alphanumeric() => 0,
        [0x1b, b'[', rest @ ..]
        | [b'\\', b'u', b'0', b'0', b'1', b'b' | b'B', b'[', rest @ ..]
        | [b'\\', b'u', b'{', b'1', b'b', b'}', b'[', rest @ ..]
        | [b'\\', b'x', b'1', b'b' | b'B', b'[', rest @ ..]
        | [b'\\', b'0', b'3', b'3', b'[', rest @ ..] => after_escape(rest),
        [b'\\', b'u', b'0', b'0', ..] => 4,
        [b'\\', b'n' | b'r' | b't' | b'u' | b'x', ..] | [b'#', b'x', ..] => 2,
        // JavaScript writes a typed array as an object, with each byte under its index.
        [b'"', rest @ ..] if matches!(rest, [b'0'..=b'9', ..]) => {
            let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
            match rest[digits..] {
                [b'"', b':', ..] | [b'\\', b'"', b':', ..] => 1 + digits,
                _ => 1,
            }
        }
        _ => 1,
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Letter,
    Filler,
    /// What it is depends on the bytes after it, which [`filler`] reads.
    Opener,
}

static KINDS: [Kind; 256] = {
    let (mut kinds, mut byte) = ([Kind::Filler; 256], 0);
    while byte < kinds.len() {
        kinds[byte] = match byte as u8 {
            b'0' | 0x1b | b'\\' | b'#' | b'"' => Kind::Opener,
            other if other.is_ascii_alphanumeric() => Kind::Letter,
            _ => Kind::Filler,
        };
        byte += 1;
    }
    kinds
};

/// The length of the parameters and the final letter of a control sequence.
fn control_sequence(text: &[u8]) -> usize {
    let parameters = text.iter().take_while(|byte| matches!(byte, b'0'..=b'?')).count();
    text.len().min(parameters + 1)
}

/// Whether samples of the letters hold one of `pieces`. They are taken where letters are kept apart: in lists of
/// numbers or of single letters, after a colour, and after a line break.
#[inline(always)]
pub fn may_hold(pieces: &Pieces, block: Surveyed) -> bool {
    let text = block.bytes;
    let is_piece = |at| sample(text, at).is_some_and(|sample| pieces.contains(sample));
    let mut is_suspect = false;
    for (number, halves) in block.in_strides().enumerate() {
        let half = usize::from(!halves[0].any(LETTER));
        let flags = select_unpredictable(half == 0, halves[0], halves[1]);
        if flags.any(LETTER) && !flags.any(BINARY) && !(flags.any(WORDY) && flags.any(PAIR)) {
            let start = number * STRIDE + half * STRIDE / 2;
            // The sample begins with the next word, as this one may be the rest of an escape.
            is_suspect |= is_piece(start + flags.first_without(LETTER));
        }
    }
    block.each(CONTROL, |at| {
        is_suspect |= is_piece(at + 2 + control_sequence(text.get(at + 2..).unwrap_or_default()));
    });
    block.each(
        LAST,
        #[inline(always)]
        |at| {
            let is_break = matches!(text[at + 1..], [b'\n' | b'\r' | b'\\', ..]);
            is_suspect |= is_break && !block.sixteen(at).any(BINARY) && is_piece(at);
        },
    );
    is_suspect
}

/// The next letters, unless they are out of reach.
fn sample(text: &[u8], mut at: usize) -> Option<u64> {
    let (mut sample, mut taken, end) = (0, 0, text.len().min(at + REACH));
    while at < end {
        let byte = text[at];
        if KINDS[usize::from(byte)] == Kind::Opener
            && let skipped @ 1.. = filler(&text[at..])
        {
            at += skipped;
            continue;
        }
        // Letters and spaces alternate in a way that no branch predictor learns.
        let is_letter = KINDS[usize::from(byte)] != Kind::Filler;
        sample = select_unpredictable(is_letter, sample >> 8 | u64::from(byte) << 56, sample);
        taken += usize::from(is_letter);
        if taken == SAMPLE {
            return Some(sample);
        }
        at += 1;
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(14),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_sample_is_the_start_of_a_reading(
            text in r##"(0x|\\u00|\\n|\x1b\[3m|#x|"1":|[ -~]|é){0,30}"##
        ) {
            let read = Reading::of(text.as_bytes()).letters;
            let start = read.first_chunk().map(|letters| u64::from_le_bytes(*letters));
            prop_assert_eq!(sample(text.as_bytes(), 0), start);
        }
    }
}
