//! Saved JSON is read within limits. Its size alone sets none, as a byte of JSON can take a
//! hundred in memory.

use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::EvidenceError;
use crate::input;

/// The most that a saved file may hold.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub bytes: u64,
    /// As [`weight`] counts them.
    pub values: usize,
}

/// The number of values in a JSON text, with an object counted as eight. It stops counting once
/// past `limit`.
pub fn weight(json: &[u8], limit: usize) -> usize {
    let (mut weight, mut rest) = (0, json);
    while let (true, [byte, after @ ..]) = (weight <= limit, rest) {
        rest = after;
        match byte {
            b',' | b'[' => weight += 1,
            b'{' => weight += 8,
            b'"' => rest = after_string(rest),
            _ => {}
        }
    }
    weight
}

fn after_string(mut rest: &[u8]) -> &[u8] {
    while let Some(at) = memchr::memchr2(b'"', b'\\', rest) {
        if rest[at] == b'"' {
            return &rest[at + 1..];
        }
        rest = rest.get(at + 2..).unwrap_or_default();
    }
    &[]
}

impl Bounds {
    pub fn admit(self, json: &[u8]) -> bool {
        json.len() as u64 <= self.bytes && weight(json, self.values) <= self.values
    }

    /// A byte order mark says how the text is encoded.
    pub fn text(self, path: &Path) -> Result<String, EvidenceError> {
        let bytes = input::read(path, self.bytes).map_err(EvidenceError::unreadable(path))?;
        Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
    }

    /// Reads a document whose `format` is at most `newest`, and gives its [`weight`] too.
    pub fn document<T: DeserializeOwned>(
        self,
        path: &Path,
        newest: u32,
    ) -> Result<(T, usize), EvidenceError> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let text = self.text(path)?;
        let weight = weight(text.as_bytes(), self.values);
        if weight > self.values {
            return Err(EvidenceError::too_many_values(path, self.values));
        }
        let malformed = |error| EvidenceError::malformed(path, error);
        let Versioned { format } = serde_json::from_str(&text).map_err(malformed)?;
        if format > newest {
            let problem = format!("its format is {format}; install a newer runcert");
            return Err(EvidenceError::malformed(path, problem));
        }
        Ok((serde_json::from_str(&text).map_err(malformed)?, weight))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::weight;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn neither_text_nor_layout_has_weight(key in r#"[",\[{\\a]*"#, text in r#"[",\[{\\a]*"#) {
            let value = json!({ key: [text, 1] });
            prop_assert_eq!(weight(value.to_string().as_bytes(), 100), 10);
            prop_assert_eq!(weight(format!("{value:#}").as_bytes(), 100), 10);
        }
    }
}
