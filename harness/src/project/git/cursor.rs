//! Reads git's binary formats. Whatever ends early gives `None`.

pub(super) const ID_BYTES: usize = 20;

pub(super) struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    pub fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    /// A big-endian number of `width` bytes.
    pub fn number(&mut self, width: usize) -> Option<u64> {
        Some(self.take(width)?.iter().fold(0, |sum, byte| sum << 8 | u64::from(*byte)))
    }

    pub fn size(&mut self, width: usize) -> Option<usize> {
        self.number(width)?.try_into().ok()
    }

    /// Seven bits to a byte, where each further byte also adds one.
    pub fn varint(&mut self) -> Option<usize> {
        let mut sum = 0_usize;
        loop {
            let byte = self.size(1)?;
            sum |= byte & 0x7f;
            if byte < 0x80 {
                return Some(sum);
            }
            sum = sum.checked_add(1)?.checked_mul(0x80)?;
        }
    }

    /// Bytes that follow their count.
    pub fn counted(&mut self) -> Option<&'a [u8]> {
        let count = self.varint()?;
        self.take(count)
    }

    /// The bytes before `end`, which is passed too.
    pub fn until(&mut self, end: u8) -> Option<&'a [u8]> {
        let taken = self.take(memchr::memchr(end, self.0)?)?;
        self.take(1).and(Some(taken))
    }

    pub fn id(&mut self) -> Option<String> {
        self.take(ID_BYTES).map(hex::encode)
    }
}
