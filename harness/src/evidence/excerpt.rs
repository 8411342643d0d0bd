//! Text of any size, kept in bounded space.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const HEAD_LIMIT: usize = 4 << 20;
const TAIL_LIMIT: usize = 64 << 10;
const LINES_SHOWN: usize = 3;
/// How far from the end a message is looked for.
const TRACE_LINES: usize = 300;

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

    fn lines_from_the_end(&self) -> impl Iterator<Item = &str> {
        self.tail
            .as_ref()
            .unwrap_or(&self.text)
            .lines()
            .rev()
            .filter(|line| !line.trim().is_empty())
    }

    pub fn last_lines(&self) -> String {
        let mut last: Vec<&str> = self.lines_from_the_end().take(LINES_SHOWN).collect();
        last.reverse();
        last.join("\n")
    }

    /// Why a program stopped: the message that heads its stack trace, or else its last lines.
    pub fn complaint(&self) -> String {
        static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
            let frame = r#"^(?:\s+(?:at |File "|\d+: |\.\.\. )|\t|goroutine |stack backtrace:)"#;
            let error =
                r"^\S*(?:Error|Exception)\b|^(?i:error|fatal|panic|caused by)\b| panicked at ";
            [frame, error].map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
        });
        let ([frame, error], mut lines) =
            (&*PATTERNS, Vec::from_iter(self.lines_from_the_end().take(TRACE_LINES)));
        lines.reverse();
        let Some(at) = lines.iter().rposition(|line| error.is_match(line)) else {
            return self.last_lines();
        };
        if !lines[at..].iter().any(|line| frame.is_match(line)) {
            return self.last_lines();
        }
        let message = lines[at..].iter().take_while(|line| !frame.is_match(line));
        message.take(LINES_SHOWN).copied().collect::<Vec<_>>().join("\n")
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crash_is_told_by_its_message_and_not_by_its_last_frames() {
        for (printed, due) in [
            (
                "/a.js:1\n  throw e\n  ^\n\nTypeError: no key\n    at a (/a.js:1)\n    at b (/b.js:2) {\n  code: 1\n}\n\nNode.js v20\n",
                "TypeError: no key",
            ),
            ("Traceback:\n  File \"a\", line 1\n    f()\nKeyError: 'key'\n", "KeyError: 'key'"),
            (
                "thread 'main' panicked at a.rs:1:\nno key\nstack backtrace:\n   0: a\n      at a.rs\n   1: b\nnote: more\n",
                "thread 'main' panicked at a.rs:1:\nno key",
            ),
            (
                "panic: no key\n\ngoroutine 1 [running]:\nmain.a()\n\t/a.go:1\nmain.b()\n\t/b.go:1\n",
                "panic: no key",
            ),
            ("error: one\ntwo\nthree\nfour\n", "two\nthree\nfour"),
        ] {
            let complaint = Excerpt::of(printed).complaint();
            assert!(complaint.ends_with(due) && !complaint.contains("  at "), "{complaint}");
        }
    }
}
