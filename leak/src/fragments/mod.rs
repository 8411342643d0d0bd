//! Knowing a lure by its fragments.
//!
//! Logs wrap, indent, colour, number and cut what they hold, in more ways than a list of forms could name. So only
//! letters and digits are read, and each stretch of them that spells part of a lure discloses that part.

mod deltas;
mod letters;
mod spelling;

use std::ops::Range;

use memchr::memmem;

use super::needle::{Encoding, Needle};
use super::sieve::{Pieces, SAMPLE};
use super::survey::Surveyed;
use super::vectors::at_full_width;
use deltas::Pairs;
use letters::Reading;
use spelling::Spelling;

/// Fewer letters of a lure in a row turn up by chance.
const SHORTEST: u32 = 6;
/// Programs show up to 20 letters of a key to tell it from another, and what stands next to them may match by chance.
pub const MORE_THAN_A_HINT: u32 = 23;
/// A lure that is cut once has a fragment of this length.
const SURE_LENGTH: usize = 19;
/// How far back from a block the pieces of a fragment may begin.
pub const SPREAD: usize = 4 << 10;

pub struct Fragment {
    pub needle: usize,
    pub encoding: Encoding,
    /// A bit for each letter of the lure that it discloses.
    pub disclosed: u64,
    pub range: Range<usize>,
}

#[derive(Debug)]
pub struct Fragments {
    spellings: Vec<Spelling>,
    pieces: Pieces,
    pairs: Pairs,
}

impl Fragments {
    /// Of those needles that are lures.
    pub fn of(needles: &[Needle]) -> Self {
        let cores = || {
            let numbered = needles.iter().enumerate();
            numbered.filter_map(|(at, needle)| Some((at, needle.core.as_deref()?)))
        };
        let spellings: Vec<_> = cores().flat_map(|(at, core)| Spelling::all(at, core)).collect();
        let lures = needles.iter().filter(|needle| needle.core.is_some());
        let wide = lures.flat_map(|lure| &lure.forms).filter(|(it, _)| *it == Encoding::Utf16);
        let spelt = spellings.iter().map(|spelling| &spelling.letters[..]);
        let pieces = Pieces::of(spelt.chain(wide.map(|(_, form)| &form[..])));
        let pairs = Pairs::of(cores().map(|(_, core)| core));
        Self { spellings, pieces, pairs }
    }

    /// The fragments, or nothing if samples rule out that the block holds a lure. A `thorough` search takes none.
    pub fn find(&self, block: Surveyed, thorough: bool) -> Option<Vec<Fragment>> {
        let mut found = Vec::new();
        for reading in at_full_width(
            #[inline(always)]
            || self.pairs.readings(block),
        ) {
            self.find_in(&reading, &mut found);
        }
        let is_suspect = thorough
            || !found.is_empty()
            || at_full_width(
                #[inline(always)]
                || self.has_piece(block.bytes) || letters::may_hold(&self.pieces, block),
            );
        is_suspect.then(|| {
            self.find_in(&Reading::of(block.bytes), &mut found);
            found
        })
    }

    /// Whether samples of the bytes as they are hold a piece of some spelling.
    #[inline(always)]
    fn has_piece(&self, bytes: &[u8]) -> bool {
        let (strides, rest) = bytes.as_chunks::<{ SURE_LENGTH - SAMPLE + 1 }>();
        for stride in strides {
            if self.pieces.begins(stride) {
                return true;
            }
        }
        self.pieces.begins(rest)
    }

    fn find_in(&self, Reading { letters, places }: &Reading, found: &mut Vec<Fragment>) {
        let mut at = 0;
        while let Some(piece) = letters[at..].first_chunk::<SAMPLE>() {
            let mut longest = SAMPLE;
            if self.pieces.contains(u64::from_le_bytes(*piece)) {
                let finder = memmem::Finder::new(piece);
                for spelling in &self.spellings {
                    let Some(start) = finder.find(&spelling.letters) else { continue };
                    let pairs = letters[at..].iter().zip(&spelling.letters[start..]);
                    let length = pairs.take_while(|(read, spelt)| read == spelt).count();
                    let disclosed = spelling.disclosed_by(start..start + length);
                    if disclosed.count_ones() >= SHORTEST {
                        let Spelling { needle, encoding, .. } = *spelling;
                        let range = places[at] as usize..places[at + length - 1] as usize + 1;
                        found.push(Fragment { needle, encoding, disclosed, range });
                        longest = longest.max(length);
                    }
                }
            }
            at += longest - SAMPLE + 1;
        }
    }
}
