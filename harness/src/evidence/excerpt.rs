//! Text of any size, kept in bounded space.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const HEAD_LIMIT: usize = 4 << 20;
const TAIL_LIMIT: usize = 64 << 10;

/// The whole of a text up to 4 MiB; of a longer one, its length, hash, head and tail.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Excerpt {
    pub length: u64,
    pub sha256: String,
    pub text: String,
    /// Present only when `text` is not the whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tail: Option<String>,
}

impl Excerpt {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        let mut builder = ExcerptBuilder::default();
        builder.push(bytes.as_ref());
        builder.excerpt()
    }

    /// The last few whole lines, which is where a program says why it stopped.
    pub fn last_lines(&self) -> String {
        let lines = self.tail.as_ref().unwrap_or(&self.text).lines().rev();
        let mut last: Vec<&str> = lines.filter(|line| !line.trim().is_empty()).take(3).collect();
        last.reverse();
        last.join("\n")
    }
}

#[derive(Default)]
pub struct ExcerptBuilder {
    length: u64,
    digest: Sha256,
    head: Vec<u8>,
    tail: Vec<u8>,
}

impl ExcerptBuilder {
    pub fn push(&mut self, bytes: &[u8]) {
        self.length += bytes.len() as u64;
        self.digest.update(bytes);
        let (head, rest) = bytes.split_at(bytes.len().min(HEAD_LIMIT - self.head.len()));
        self.head.extend(head);
        self.tail.extend(rest);
        self.tail.drain(..self.tail.len().saturating_sub(TAIL_LIMIT));
    }

    pub fn excerpt(&self) -> Excerpt {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Excerpt {
            length: self.length,
            sha256: hex::encode(self.digest.clone().finalize()),
            text: text(&self.head),
            tail: (!self.tail.is_empty()).then(|| text(&self.tail)),
        }
    }
}
