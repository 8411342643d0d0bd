//! Joining a text that was logged as it streamed in: a few letters to a record, each time in the same field.

use std::ops::Range;

use super::letters::Reading;
use crate::sieve::SAMPLE;
use crate::survey::{LAST, Surveyed};

/// This many bytes before a word say which field it is in.
const LEAD: usize = 6;

/// Which letters follow which in some lure. Few words are made of those pairs alone.
#[derive(Debug)]
pub struct Pairs([u128; 128]);

impl Pairs {
    pub fn of<'a>(cores: impl Iterator<Item = &'a [u8]>) -> Self {
        let mut followers = [0; 128];
        for &[first, second] in cores.flat_map(<[u8]>::array_windows) {
            followers[usize::from(first)] |= 1 << second;
        }
        Self(followers)
    }

    /// For each field, the words that end it and could be part of a lure.
    #[inline(always)]
    pub fn readings(&self, block: Surveyed) -> Vec<Reading> {
        let (text, mut words) = (block.bytes, Vec::new());
        block.each(LAST, |last| {
            if let Some(start) = self.word_ending_at(text, last)
                && let Some(field) = field_before(&text[..start])
            {
                words.push((field, start..last + 1));
            }
        });
        words.sort_by_key(|(field, _)| *field);
        let is_long = |words: &&[(u64, Range<usize>)]| {
            words.iter().map(|(_, word)| word.len()).sum::<usize>() >= SAMPLE
        };
        let join = |words: &[(u64, Range<usize>)]| {
            let places = words.iter().flat_map(|(_, word)| word.clone());
            let (letters, places) = places.map(|at| (text[at], at as u32)).unzip();
            Reading { letters, places }
        };
        words.chunk_by(|a, b| a.0 == b.0).filter(is_long).map(join).collect()
    }

    #[inline(always)]
    fn word_ending_at(&self, text: &[u8], mut start: usize) -> Option<usize> {
        while start > 0 && text[start - 1].is_ascii_alphanumeric() {
            if self.0[text[start - 1] as usize] >> text[start] & 1 == 0 {
                return None;
            }
            start -= 1;
        }
        Some(start)
    }
}

/// What leads up to a word within its line, with all digits alike, since records are numbered and timed.
fn field_before(text: &[u8]) -> Option<u64> {
    let mut field = 0;
    for &byte in text.iter().rev().take(LEAD) {
        match byte {
            b'\n' => break,
            // The word is part of binary data, or the letter of an escape.
            0..=8 | 0x80.. | b'\\' if field == 0 => return None,
            b'0'..=b'9' => field = field << 8 | u64::from(b'0'),
            _ => field = field << 8 | u64::from(byte),
        }
    }
    Some(field)
}
