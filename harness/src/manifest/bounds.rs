//! Limits on a manifest's parts, held before anything else looks at them.

use toml::de::{DeTable, DeValue};

use super::diagnose::{Document, ManifestError, too_deep};
use super::overlay::as_at_the_top;
use crate::input::DEPTH_LIMIT;

/// The runner's name becomes that of a folder.
const RUNNER_NAME_LIMIT: usize = 200;
/// Linux takes no longer path.
const NAME_LIMIT: usize = 4096;
/// Nor a longer argument or variable.
const TEXT_LIMIT: usize = 128 << 10;

pub(super) fn check_bounds(document: &Document) -> Result<(), ManifestError> {
    table(document, &document.table, &[])
}

fn table(document: &Document, table: &DeTable, above: &[&str]) -> Result<(), ManifestError> {
    table.iter().try_for_each(|(name, inner)| {
        let key = [above, &[name.get_ref()]].concat();
        length(document, name.get_ref(), NAME_LIMIT, &key)?;
        value(document, inner.get_ref(), &key)
    })
}

fn value(document: &Document, found: &DeValue, key: &[&str]) -> Result<(), ManifestError> {
    if key.len() > DEPTH_LIMIT {
        let (problem, help) = too_deep();
        return Err(document.mistake(key, problem, help));
    }
    match (found, as_at_the_top(key)) {
        (DeValue::Table(inner), _) => table(document, inner, key),
        (DeValue::Array(items), _) => items.iter().enumerate().try_for_each(|(index, item)| {
            value(document, item.get_ref(), &[key, &[&index.to_string()]].concat())
        }),
        (DeValue::String(text), ["name"]) => length(document, text, RUNNER_NAME_LIMIT, key),
        (
            DeValue::String(text),
            ["program" | "extends" | "without" | "requires" | "path" | "reach", ..]
            | ["tools", _, "name"],
        ) => length(document, text, NAME_LIMIT, key),
        (DeValue::String(_), ["files", ..]) => Ok(()),
        (DeValue::String(text), _) => length(document, text, TEXT_LIMIT, key),
        _ => Ok(()),
    }
}

fn length(
    document: &Document,
    text: &str,
    limit: usize,
    key: &[&str],
) -> Result<(), ManifestError> {
    if text.len() <= limit {
        return Ok(());
    }
    Err(document.mistake(
        key,
        format!("it is longer than the limit of {limit} bytes"),
        "shorten it",
    ))
}
