//! The digests that seal evidence.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::input;

pub fn sha256_hex(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

pub fn sha256_file(path: &Path) -> io::Result<String> {
    sha256_of(input::open(path, u64::MAX)?)
}

pub(super) fn sha256_of(file: impl Read) -> io::Result<String> {
    let mut file = BufReader::with_capacity(1 << 16, file);
    let mut digest = Sha256::new();
    while let block @ [_, ..] = file.fill_buf()? {
        digest.update(block);
        let length = block.len();
        file.consume(length);
    }
    Ok(hex::encode(digest.finalize()))
}
