//! The ways of writing a lure's letters, less the punctuation that comes with each.

use std::ops::Range;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};

use crate::Encoding;

#[derive(Debug)]
pub struct Spelling {
    pub needle: usize,
    pub encoding: Encoding,
    pub letters: Vec<u8>,
    /// For each of them, which letter of the lure it stands for.
    sources: Vec<u8>,
}

impl Spelling {
    pub fn all(needle: usize, core: &[u8]) -> Vec<Self> {
        let spell = |encoding, pairs: &mut dyn Iterator<Item = (u8, usize)>| {
            let (letters, sources) = pairs.map(|(letter, source)| (letter, source as u8)).unzip();
            Self { needle, encoding, letters, sources }
        };
        let in_digits = |encoding, digits: &[u8], order: &mut dyn Iterator<Item = usize>| {
            let radix = digits.len();
            let mut pairs = order.flat_map(|source| {
                let value = usize::from(core[source]);
                // Octal is padded to three digits.
                let is_written = move |place: &usize| value >= *place || radix == 8;
                let places = [radix * radix, radix, 1].into_iter().filter(is_written);
                places.map(move |place| (digits[value / place % radix], source))
            });
            spell(encoding, &mut pairs)
        };
        let (lower, upper, all) = (b"0123456789abcdef", b"0123456789ABCDEF", 0..core.len());
        let mut spellings = vec![
            spell(Encoding::Fragments, &mut core.iter().copied().zip(0..)),
            in_digits(Encoding::Hex, lower, &mut all.clone()),
            in_digits(Encoding::Hex, upper, &mut all.clone()),
            in_digits(Encoding::ByteValues, &lower[..10], &mut all.clone()),
            in_digits(Encoding::ByteValues, &lower[..8], &mut all.clone()),
        ];
        // Unless told otherwise, `hexdump` writes words of two bytes, the later first.
        for odd in 0..2 {
            let mut swapped = (odd..core.len() - 1).step_by(2).flat_map(|at| [at + 1, at]);
            spellings.push(in_digits(Encoding::Hex, lower, &mut swapped));
        }
        for skipped in 0..3 {
            let groups = &core[skipped..][..(core.len() - skipped) / 3 * 3];
            let encoded = BASE64_STANDARD_NO_PAD.encode(groups).into_bytes().into_iter();
            let pairs = encoded.enumerate().map(|(at, letter)| (letter, skipped + at * 3 / 4));
            let mut pairs = pairs.filter(|(letter, _)| letter.is_ascii_alphanumeric());
            spellings.push(spell(Encoding::Base64, &mut pairs));
        }
        spellings
    }

    /// A bit for each letter of the lure that a stretch spells in full. A digit at its edge may be there by chance.
    pub fn disclosed_by(&self, stretch: Range<usize>) -> u64 {
        let mask = |sources: &[u8]| sources.iter().fold(0, |mask, source| mask | 1 << source);
        let (before, after) = (&self.sources[..stretch.start], &self.sources[stretch.end..]);
        mask(&self.sources[stretch]) & !mask(before) & !mask(after)
    }
}
