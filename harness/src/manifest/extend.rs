//! Lays a manifest over the built-in one that it extends.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::diagnose::{Document, ManifestError};
use super::overlay::as_at_the_top;
use super::spelling::did_you_mean;
use super::suggest;

/// The name and text of each built-in manifest.
pub type BuiltIns = &'static [(&'static str, &'static str)];

pub(super) fn extended<'a>(
    document: &Document<'a>,
    built_ins: BuiltIns,
) -> Result<DeTable<'a>, ManifestError> {
    let own = document.table.clone();
    let Some(parent) = own.get("extends").and_then(|name| name.get_ref().as_str()) else {
        if own.contains_key("without") && !own.contains_key("extends") {
            let problem = "there is nothing to drop keys from";
            return Err(document.mistake(&["without"], problem, "add `extends`, or remove it"));
        }
        return Ok(own);
    };
    let Some((name, text)) = built_ins.iter().find(|(name, _)| *name == parent) else {
        let names: Vec<&str> = built_ins.iter().map(|(name, _)| *name).collect();
        let problem = format!("`{parent}` is not a built-in manifest");
        return Err(document.mistake(&["extends"], problem, suggest(parent, &names)));
    };
    let mut base = extended(&Document::parse(name, text)?, built_ins)?;
    base.remove("without");
    let dropped = own.get("without").and_then(|keys| keys.get_ref().as_array());
    for key in dropped.into_iter().flatten().filter_map(|key| key.get_ref().as_str()) {
        if remove(&mut base, key).is_none() {
            let keys = dotted_keys(&base);
            let help = did_you_mean(key, &keys.iter().map(String::as_str).collect::<Vec<_>>());
            let help = help.unwrap_or_else(|| "take it out of the list".to_owned());
            return Err(document.mistake(&["without"], format!("`{parent}` has no `{key}`"), help));
        }
    }
    merge(&mut base, own, &[]);
    Ok(base)
}

fn dotted_keys(table: &DeTable) -> Vec<String> {
    let mut keys = Vec::new();
    for (name, value) in table {
        let name = name.get_ref();
        keys.push(name.to_string());
        let inner = value.get_ref().as_table().map(dotted_keys).unwrap_or_default();
        keys.extend(inner.iter().map(|rest| format!("{name}.{rest}")));
    }
    keys
}

/// A name, such as a seeded file's, may itself have dots.
fn remove(table: &mut DeTable, key: &str) -> Option<()> {
    if table.remove(key).is_some() {
        return Some(());
    }
    key.match_indices('.').find_map(|(dot, _)| match table.get_mut(&key[..dot])?.get_mut() {
        DeValue::Table(inner) => remove(inner, &key[dot + 1..]),
        _ => None,
    })
}

fn merge<'a>(base: &mut DeTable<'a>, own: DeTable<'a>, above: &[&str]) {
    for (name, mut value) in own {
        let key = [above, &[name.get_ref().as_ref()]].concat();
        let inherited = base.remove(name.get_ref().as_ref()).map(Spanned::into_inner);
        if let (Some(DeValue::Table(mut inherited)), DeValue::Table(table)) =
            (inherited, value.get_mut())
            && !replaces(&key, table, &inherited)
        {
            merge(&mut inherited, std::mem::take(table), &key);
            *table = inherited;
        }
        base.insert(name, value);
    }
}

/// Tables are merged key by key, but for those that make sense only whole.
fn replaces(key: &[&str], own: &DeTable, inherited: &DeTable) -> bool {
    match as_at_the_top(key) {
        ["tools", _, "arguments"] => true,
        // The file is given in another form, such as `text` for `json`.
        ["files", _] => own.keys().any(|form| !inherited.contains_key(form.get_ref().as_ref())),
        ["files" | "env", ..] | ["tools", _, "keep"] => false,
        _ => own.contains_key("pointer") || own.contains_key("regex"),
    }
}
