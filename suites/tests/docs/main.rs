//! What is generated under `docs/` is up to date. With `RUNCERT_WRITE_DOCS` set, as
//! `cargo xtask docs` does, it is written first.

mod exchanges;
#[path = "../programs/mod.rs"]
mod programs;

use std::path::{Path, PathBuf};
use std::{env, fs};

fn page(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs").join(name)
}

fn assert_is_fresh(name: &str, text: &str) {
    if env::var_os("RUNCERT_WRITE_DOCS").is_some() {
        fs::write(page(name), text).unwrap();
    }
    let saved = fs::read_to_string(page(name)).unwrap_or_default();
    let first_change = text.lines().zip(saved.lines()).find(|(now, then)| now != then);
    assert!(saved == text, "docs/{name} is stale; run `cargo xtask docs`: {first_change:?}");
}

#[test]
fn generated_pages_are_fresh() {
    for (name, text) in runcert::docs::pages() {
        assert_is_fresh(name, &text);
    }
}
