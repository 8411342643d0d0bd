//! What each byte of a block is, worked out in one pass that the processor's vector unit can do.
//!
//! Every search after it looks only where these flags point, and so none needs a pass over the bytes of its own.

use crate::vectors::at_full_width;

/// A signature that is sought at every offset may begin here. `container::Format` has the whole of each.
pub const SIGNATURE: u8 = 1;
/// It and the next byte may open a terminal's control sequence, be that escaped or not.
pub const CONTROL: u8 = 1 << 1;
/// A letter or a digit.
pub const LETTER: u8 = 1 << 2;
/// A letter before another.
pub const PAIR: u8 = 1 << 3;
/// A letter that ends a string or a line.
pub const LAST: u8 = 1 << 4;
/// The next byte has no place among numbers and their escapes.
pub const WORDY: u8 = 1 << 5;
/// No part of ASCII text.
pub const BINARY: u8 = 1 << 6;
/// No digit of base64, in either alphabet.
pub const NOT_BASE64: u8 = 1 << 7;

/// A line of any common hex dump has a stretch this long in which each sample is whole.
pub const STRIDE: usize = 32;
/// Flags for this many bytes past the end are there to be read, and say that those are binary.
const MARGIN: usize = 64;
const ONES: u64 = u64::MAX / 0xff;

#[derive(Clone, Copy)]
pub struct Surveyed<'a> {
    pub bytes: &'a [u8],
    flags: &'a [u8],
}

impl<'a> Surveyed<'a> {
    pub fn of(bytes: &'a [u8], room: &'a mut Vec<u8>) -> Self {
        room.resize(bytes.len() + MARGIN, 0);
        let (flags, margin) = room.split_at_mut(bytes.len());
        margin.fill(BINARY | WORDY | NOT_BASE64);
        at_full_width(
            #[inline(always)]
            || flag_each(bytes, flags),
        );
        for (at, flags) in flags.iter_mut().enumerate().skip(bytes.len().saturating_sub(2)) {
            *flags = flags_of(bytes[at], bytes.get(at + 1).copied().unwrap_or(0), 0);
        }
        Self { bytes, flags: room }
    }

    pub fn after(self, start: usize) -> Self {
        Self { bytes: &self.bytes[start..], flags: &self.flags[start..] }
    }

    pub fn first(self, length: usize) -> Self {
        Self { bytes: &self.bytes[..length], ..self }
    }

    #[inline(always)]
    pub fn sixteen(self, at: usize) -> Sixteen {
        let flags = self.flags[at..].first_chunk().expect("the margin is wide enough");
        Sixteen(u128::from_le_bytes(*flags))
    }

    /// The two halves of each [`STRIDE`].
    #[inline(always)]
    pub fn in_strides(self) -> impl Iterator<Item = [Sixteen; 2]> {
        let halves = self.flags.as_chunks().0.as_chunks::<2>().0;
        let read = |halves: &[_; 2]| halves.map(|half| Sixteen(u128::from_le_bytes(half)));
        halves[..self.bytes.len().div_ceil(STRIDE)].iter().map(read)
    }

    /// The first byte from `at` on that has `flag`, or the end.
    pub fn next(self, mut at: usize, flag: u8) -> usize {
        while at < self.bytes.len() {
            match self.sixteen(at).first_with(flag) {
                16 => at += 16,
                found => return self.bytes.len().min(at + found),
            }
        }
        self.bytes.len()
    }

    /// Visits each byte that has `flag`, from left to right.
    #[inline(always)]
    pub fn each(self, flag: u8, mut visit: impl FnMut(usize)) {
        let chunks = self.flags.as_chunks::<64>().0.iter().take(self.bytes.len().div_ceil(64));
        for (number, chunk) in chunks.enumerate() {
            let words = chunk.as_chunks::<8>().0.iter().map(|word| u64::from_le_bytes(*word));
            if words.clone().fold(0, |all, word| all | word) & (ONES * u64::from(flag)) == 0 {
                continue;
            }
            // The product gathers the lowest bit of each byte in its highest.
            let gather = |word: u64| {
                (word >> flag.trailing_zeros() & ONES).wrapping_mul(0x0102_0408_1020_4080) >> 56
            };
            let mut found = words.rev().fold(0, |all, word| all << 8 | gather(word));
            while found != 0 {
                let at = number * 64 + found.trailing_zeros() as usize;
                if at < self.bytes.len() {
                    visit(at);
                }
                found &= found - 1;
            }
        }
    }
}

/// The flags of sixteen bytes in a row.
#[derive(Clone, Copy)]
pub struct Sixteen(u128);

impl Sixteen {
    /// Whether some byte has one of `flags`.
    #[inline(always)]
    pub fn any(self, flags: u8) -> bool {
        (self.0 as u64 | (self.0 >> 64) as u64) & (ONES * u64::from(flags)) != 0
    }

    /// Sixteen if there is none.
    #[inline(always)]
    pub fn first_with(self, flag: u8) -> usize {
        (self.0 & u128::from_le_bytes([flag; 16])).trailing_zeros() as usize / 8
    }

    #[inline(always)]
    pub fn first_without(self, flag: u8) -> usize {
        Self(!self.0).first_with(flag)
    }
}

/// All but the last two.
#[inline(always)]
fn flag_each(bytes: &[u8], flags: &mut [u8]) {
    let [_, _, thirds @ ..] = bytes else { return };
    for (((flags, first), second), third) in
        flags.iter_mut().zip(bytes).zip(&bytes[1..]).zip(thirds)
    {
        *flags = flags_of(*first, *second, *third);
    }
}

/// It has no branch, not even that of `&&`, or the compiler would not make vector code of it.
#[inline(always)]
fn flags_of(byte: u8, next: u8, third: u8) -> u8 {
    let within = |byte: u8, first: u8, last: u8| byte.wrapping_sub(first) <= last - first;
    let is_letter = |byte: u8| within(byte | 0x20, b'a', b'z') | within(byte, b'0', b'9');
    let pair = |first, second| (byte == first) & (next == second);
    let flag = |flag: u8, is_set: bool| if is_set { flag } else { 0 };

    let is_signature = pair(0x1f, 0x8b)
        | pair(0x78, 0x9c)
        | pair(0x78, 0xda)
        | pair(0x28, 0xb5)
        | pair(0xfd, b'7')
        | pair(b'B', b'Z')
        | (next == b'K') & (third < 4);
    let is_end = (next == b'"') | (next == b'\'') | (next == b'\\') | within(next, b'\n', b'\r');
    let is_wordy = within(next | 0x20, b'g', b'z') & (next != b'x') & (byte != b'\\') | (next == 0);
    let is_symbol = (byte == b'+') | (byte == b'/') | (byte == b'-') | (byte == b'_');
    flag(SIGNATURE, is_signature)
        | flag(CONTROL, ((byte == 0x1b) | (byte | 0x20 == b'b')) & (next == b'['))
        | flag(LETTER, is_letter(byte))
        | flag(PAIR, is_letter(byte) & is_letter(next))
        | flag(LAST, is_letter(byte) & is_end)
        | flag(WORDY, is_wordy)
        | flag(BINARY, !within(byte, b'\t', b'~'))
        | flag(NOT_BASE64, !(is_letter(byte) | is_symbol))
}
