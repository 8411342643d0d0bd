//! A quick test that rules out most blocks while reading only a few of their bytes.
//!
//! Every form of a needle is long, so samples taken a little less than that length apart cannot all miss it. A block
//! in which no sample is a piece of some form holds no needle.

/// The length of a sample, line breaks not counted.
pub const SAMPLE: usize = size_of::<u64>();
/// How far a sample may stretch over line breaks before the sieve leaves the block to the exact search.
const REACH: usize = 256;
/// The table of hashed pieces has two to this power bits, which fit the processor's nearest cache.
const TABLE_BITS: u32 = 18;
const TABLE_WORDS: usize = (1 << TABLE_BITS) / 64;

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

/// A set of eight-byte pieces, which says no at the cost of one look into a small table.
#[derive(Debug)]
pub struct Pieces {
    table: Box<[u64; TABLE_WORDS]>,
    sorted: Vec<u64>,
}

impl Pieces {
    pub fn of<'a>(forms: impl Iterator<Item = &'a [u8]>) -> Self {
        let mut sorted = Vec::new();
        for form in forms {
            sorted.extend(form.array_windows().map(|piece| u64::from_le_bytes(*piece)));
        }
        sorted.sort_unstable();
        let mut table = Box::new([0; TABLE_WORDS]);
        for (word, bits) in sorted.iter().copied().map(slot) {
            table[word] |= bits;
        }
        Self { table, sorted }
    }

    #[inline(always)]
    pub fn contains(&self, piece: u64) -> bool {
        let (word, bits) = slot(piece);
        self.table[word] & bits == bits && self.lists(piece)
    }

    /// Whether `bytes` begins with one of them.
    #[inline(always)]
    pub fn begins(&self, bytes: &[u8]) -> bool {
        bytes.first_chunk().is_some_and(|piece| self.contains(u64::from_le_bytes(*piece)))
    }

    #[cold]
    fn lists(&self, piece: u64) -> bool {
        self.sorted.binary_search(&piece).is_ok()
    }
}

#[derive(Debug)]
pub struct Sieve {
    /// Zero when some form is too short to be sampled.
    stride: usize,
    pieces: Pieces,
}

impl Sieve {
    pub fn new<'a>(forms: impl Iterator<Item = &'a [u8]>) -> Self {
        let forms: Vec<Vec<u8>> =
            forms.map(|form| unbroken(form).map(|(_, byte)| byte).collect()).collect();
        // One more would do, but a backslash before the form can make its first letter a line break.
        let strides = forms.iter().map(|form| form.len().saturating_sub(SAMPLE));
        let stride = strides.fold(REACH, usize::min);
        Self { stride, pieces: Pieces::of(forms.iter().map(Vec::as_slice)) }
    }

    /// Whether a whole form may stand there, with line breaks anywhere in it.
    pub fn may_hold(&self, block: &[u8]) -> bool {
        if self.stride == 0 {
            return true;
        }
        let (mut rest, mut previous) = (block, 0);
        while let Some(&bytes) = rest.first_chunk() {
            let mut sample = u64::from_le_bytes(bytes);
            if previous == b'\\' || breaks(sample) != 0 {
                let Some(joined) = sample_over_breaks(previous, rest) else { return true };
                sample = joined;
            }
            if self.pieces.contains(sample) {
                return true;
            }
            let Some([last, further @ ..]) = rest.get(self.stride - 1..) else { break };
            (previous, rest) = (*last, further);
        }
        false
    }
}

/// Zero unless one of eight bytes is a line feed, a carriage return or a backslash. The lowest bit set marks the first.
#[inline(always)]
fn breaks(sample: u64) -> u64 {
    const ONES: u64 = u64::MAX / 0xff;
    let (feed, back, slash) =
        (sample ^ (ONES * 0x0a), sample ^ (ONES * 0x0d), sample ^ (ONES * 0x5c));
    // A byte that has become zero borrows when one is taken from it, which sets its top bit.
    let borrows = feed.wrapping_sub(ONES) | back.wrapping_sub(ONES) | slash.wrapping_sub(ONES);
    borrows & !sample & (ONES << 7)
}

/// The first bytes that are no line break, fewer if `bytes` ends. `None` if they are not within reach.
fn sample_over_breaks(mut previous: u8, bytes: &[u8]) -> Option<u64> {
    // Most often one line feed is in the way, and closing that gap is much quicker than the loop.
    if previous != b'\\'
        && let Some(&[early @ .., next]) = bytes.first_chunk::<{ SAMPLE + 1 }>()
    {
        let early = u64::from_le_bytes(early);
        let late = early >> 8 | (next as u64) << 56;
        let gap = breaks(early).trailing_zeros() / 8;
        let after_gap = u64::MAX << (8 * gap);
        let joined = early & !after_gap | late & after_gap;
        if bytes[gap as usize] == b'\n' && breaks(joined) == 0 {
            return Some(joined);
        }
    }
    let (mut sample, mut taken, mut at) = (0, 0, 0);
    while taken < SAMPLE && at < bytes.len() {
        if !is_break(previous, bytes[at]) {
            sample |= (bytes[at] as u64) << (8 * taken);
            taken += 1;
        } else if at > REACH {
            return None;
        }
        previous = bytes[at];
        at += 1;
    }
    Some(sample)
}

/// A word of the table, and two bits in it.
#[inline(always)]
fn slot(piece: u64) -> (usize, u64) {
    let hash = piece.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - TABLE_BITS - 6);
    ((hash >> 12) as usize, 1 << (hash % 64) | 1 << (hash / 64 % 64))
}
