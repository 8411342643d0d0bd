//! What a runner spends while it has nothing to do, and what it leaves behind when it ends.

use serde::{Deserialize, Serialize};

crate::facts! {
    Idled = "idled",
    TempFolder = "temp-folder",
}

/// What the runner and its helpers spent over one stretch in which a model request was held.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Idled {
    pub lasted_ms: u64,
    /// Processor time.
    pub used_ms: u64,
    /// The same, had no thread been kept waiting for a core.
    pub wanted_ms: u64,
    /// In bytes, to files, pipes and terminals. Nothing, if the host does not tell.
    pub written: Option<u64>,
}

impl Idled {
    /// Work that is left over from the start, such as a compiler's, can take this long where the
    /// runner has a core whenever it wants one.
    pub const LEFTOVER_MS: u64 = 8000;

    /// The part of it in which the runner was not kept waiting for a core.
    pub fn unhindered_ms(&self) -> u64 {
        let waited = self.wanted_ms.saturating_sub(self.used_ms);
        self.lasted_ms.saturating_sub(waited).max(self.used_ms)
    }

    pub fn spares_the_processor(&self) -> bool {
        self.wanted_ms * 10 < self.lasted_ms
    }

    pub fn bytes_a_second(&self) -> Option<u64> {
        Some(self.written? * 1000 / self.lasted_ms.max(1))
    }

    pub fn writes_little(&self) -> bool {
        self.bytes_a_second().is_none_or(|bytes| bytes < 100_000)
    }
}

/// What the temp folders hold once a launch of the runner is over.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TempFolder {
    pub entries: u64,
    pub bytes: u64,
    /// The path of the entry that changed last.
    pub newest: Option<String>,
    /// Why not all of it could be listed.
    pub unread: Option<String>,
}
