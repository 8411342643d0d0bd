//! The pages under `docs/` that are generated from the code.

mod manifest_keys;
mod requirements;
mod schemas;

/// The path of each page, relative to `docs/`, and its text.
pub fn pages() -> Vec<(&'static str, String)> {
    let mut pages = vec![
        ("requirements.md", requirements::page().expect("writing to a string cannot fail")),
        ("manifest-keys.md", manifest_keys::page()),
    ];
    pages.extend(schemas::pages());
    pages
}
