//! A quick test that rules out most blocks while reading only a few of their bytes.
//!
//! Every form of a needle is long, so samples taken a little less than that length apart cannot all miss it. A block
//! in which no sample is a piece of some form holds no needle.

/// The length of a sample, line breaks not counted.
const SAMPLE: usize = size_of::<u64>();
/// How far a sample may stretch over line breaks before the sieve leaves the block to the exact search.
const REACH: usize = 256;
/// The table of hashed pieces has two to this power bits, which fit the processor's nearest cache.
const TABLE_BITS: u32 = 18;

/// Whether a byte is part of a line break, be it real or escaped any number of times in JSON.
#[inline(always)]
pub fn is_break(previous: u8, byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r' | b'\\') || (previous == b'\\' && matches!(byte, b'n' | b'r'))
}

/// The bytes that are not line breaks, each with its position.
pub fn unbroken(bytes: &[u8]) -> impl Iterator<Item = (usize, u8)> {
    let kept = |&(at, byte): &(usize, u8)| !is_break(if at == 0 { 0 } else { bytes[at - 1] }, byte);
    bytes.iter().copied().enumerate().filter(kept)
}

#[derive(Debug)]
pub struct Sieve {
    /// Zero when some form is too short to be sampled.
    stride: usize,
    table: Vec<u64>,
    /// Sorted.
    pieces: Vec<u64>,
}

impl Sieve {
    pub fn new<'a>(forms: impl Iterator<Item = &'a [u8]>) -> Self {
        let (mut stride, mut pieces) = (REACH, Vec::new());
        for form in forms {
            let form: Vec<u8> = unbroken(form).map(|(_, byte)| byte).collect();
            // One less than would do, as a backslash before the form can make its first letter a line break.
            stride = stride.min(form.len().saturating_sub(SAMPLE));
            pieces.extend(form.array_windows().map(|piece| u64::from_be_bytes(*piece)));
        }
        pieces.sort_unstable();
        let mut table = vec![0; (1 << TABLE_BITS) / 64];
        for (word, bit) in pieces.iter().copied().map(slot) {
            table[word] |= bit;
        }
        Self { stride, table, pieces }
    }

    pub fn may_hold(&self, block: &[u8]) -> bool {
        if self.stride == 0 {
            return true;
        }
        // Plain loops over indices: a debug build runs this too, on every byte that a runner writes.
        let (length, table) = (block.len(), &self.table[..]);
        let mut start = 0;
        while start < length {
            let (mut sample, mut taken, mut at) = (0, 0, start);
            let mut previous = if start == 0 { 0 } else { block[start - 1] };
            while taken < SAMPLE {
                if at == length {
                    return false;
                }
                let byte = block[at];
                if !is_break(previous, byte) {
                    sample = sample << 8 | byte as u64;
                    taken += 1;
                } else if at - start > REACH {
                    return true;
                }
                previous = byte;
                at += 1;
            }
            let (word, bit) = slot(sample);
            if table[word] & bit != 0 && self.pieces.binary_search(&sample).is_ok() {
                return true;
            }
            start += self.stride;
        }
        false
    }
}

#[inline(always)]
fn slot(piece: u64) -> (usize, u64) {
    let hash = piece.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - TABLE_BITS);
    (hash as usize / 64, 1 << (hash % 64))
}
