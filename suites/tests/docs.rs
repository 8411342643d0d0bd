//! The generated pages are up to date. With `RUNCERT_WRITE_DOCS` set, as `cargo xtask docs` does,
//! they are written first.

use std::path::Path;
use std::{env, fs};

#[test]
fn generated_pages_are_fresh() {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs");
    for (name, text) in runcert::docs::pages() {
        if env::var_os("RUNCERT_WRITE_DOCS").is_some() {
            fs::write(docs.join(name), &text).unwrap();
        }
        let saved = fs::read_to_string(docs.join(name)).unwrap_or_default();
        assert!(saved == text, "docs/{name} is stale; run `cargo xtask docs`");
    }
}
