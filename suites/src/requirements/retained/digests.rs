//! Digests as the contract spells them.

use runcert_harness::evidence::sha256_hex;
use serde::Serialize;
use serde_json::json;

pub fn digest(text: &str) -> String {
    format!("sha256:{}", sha256_hex(text.as_bytes()))
}

/// Of the value with its members sorted and no white space.
pub fn canonical_digest(value: impl Serialize) -> String {
    let mut value = json!(value);
    value.sort_all_objects();
    digest(&value.to_string())
}
