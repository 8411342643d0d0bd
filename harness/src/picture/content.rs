//! A file's bytes, in blocks that its versions share.

use std::sync::Arc;

use sha2::{Digest as _, Sha256};

const BLOCK: usize = 32 << 10;

pub type Digest = [u8; 32];

#[derive(Clone, Default)]
pub(super) struct Content(Arc<[Arc<Block>]>);

struct Block {
    bytes: Box<[u8]>,
    digest: Digest,
}

impl Content {
    /// Gives the number of bytes that it does not share with `earlier`, too.
    pub(super) fn sharing(bytes: &[u8], earlier: Option<&Self>) -> (Self, u64) {
        let mut added = 0;
        let block = |(place, bytes): (usize, &[u8])| {
            let same = earlier.and_then(|it| it.0.get(place)).filter(|it| *it.bytes == *bytes);
            same.cloned().unwrap_or_else(|| {
                added += bytes.len() as u64;
                Arc::new(Block { bytes: bytes.into(), digest: Sha256::digest(bytes).into() })
            })
        };
        (Self(bytes.chunks(BLOCK).enumerate().map(block).collect()), added)
    }

    pub(super) fn bytes(&self) -> Vec<u8> {
        Vec::from_iter(self.0.iter().map(|block| &*block.bytes)).concat()
    }

    pub(super) fn begins(&self, start: &[u8]) -> bool {
        self.0.first().is_some_and(|block| block.bytes.starts_with(start))
    }

    pub(super) fn digest(&self) -> Digest {
        let sum = self.0.iter().fold(Sha256::new(), |sum, block| sum.chain_update(block.digest));
        sum.finalize().into()
    }
}

impl PartialEq for Content {
    fn eq(&self, other: &Self) -> bool {
        self.0.iter().map(|block| block.digest).eq(other.0.iter().map(|block| block.digest))
    }
}
