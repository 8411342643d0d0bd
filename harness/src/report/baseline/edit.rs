//! Changes a baseline's text, and leaves all else in it as its author wrote it.

use toml_edit::{
    Array, ArrayOfTables, Decor, DocumentMut, Item, RawString, Table, TableLike, value,
};

use super::{Entry, Known};

/// What becomes of one entry that is in the file.
pub(super) enum Edit {
    /// These requirements leave it. With the last one, it goes too.
    Drop(Vec<String>),
    /// All of it gets this verdict and flaky mark.
    Restate(Known),
}

/// `edits` name entries by their place in the file, in rising order. `added` go at the end.
pub(super) fn apply(text: &str, edits: &[(usize, Edit)], added: &[Entry]) -> Option<String> {
    let mut document: DocumentMut = text.replace("\r\n", "\n").parse().ok()?;
    for (index, edit) in edits.iter().rev() {
        let entry = document["known"].get_mut(*index)?.as_table_like_mut()?;
        match edit {
            Edit::Restate(known) => restate(entry, known),
            Edit::Drop(ids) => {
                let listed = entry.get_mut("requirements")?.as_array_mut()?;
                for id in ids {
                    let place = listed.iter().position(|own| own.as_str() == Some(id))?;
                    remove_item(listed, place);
                }
                if listed.is_empty() {
                    remove_entry(&mut document, *index)?;
                }
            }
        }
    }
    added.iter().try_for_each(|entry| append(&mut document, entry))?;
    Some(with_line_endings_of(text, &document.to_string()))
}

fn restate(entry: &mut dyn TableLike, known: &Known) {
    let mut set = |key, mut new: toml_edit::Value| match entry.get_mut(key) {
        Some(Item::Value(old)) => {
            if (old.as_str(), old.as_bool()) != (new.as_str(), new.as_bool()) {
                *new.decor_mut() = old.decor().clone();
                *old = new;
            }
        }
        _ => _ = entry.insert(key, Item::Value(new)),
    };
    set("verdict", known.verdict.to_string().into());
    if known.flaky {
        set("flaky", true.into());
    }
}

fn raw(text: Option<&RawString>) -> &str {
    text.and_then(RawString::as_str).unwrap_or_default()
}

/// A comment in a list may be about either neighbour, so it stays.
fn remove_item(list: &mut Array, index: usize) {
    let gone: Decor = list.remove(index).decor().clone();
    let join = |before: &str, after: &str| match after.contains('#') {
        true => format!("{before}{}", after.trim_start()),
        false => before.to_owned(),
    };
    let left = join(raw(gone.prefix()), raw(gone.suffix()));
    if let Some(next) = list.get_mut(index).map(|next| next.decor_mut()) {
        next.set_prefix(join(&left, raw(next.prefix())));
        return;
    }
    let trailing = raw(Some(list.trailing()));
    let trailing = match left.contains('#') {
        true => join(&left, trailing).trim_end_matches([' ', '\t']).to_owned(),
        false => format!("{}{trailing}", raw(gone.suffix())),
    };
    list.set_trailing(trailing);
}

/// The comments above an entry may head a whole section, so they stay.
fn remove_entry(document: &mut DocumentMut, index: usize) -> Option<()> {
    if let Some(inline) = document["known"].as_array_mut() {
        remove_item(inline, index);
        return Some(());
    }
    let tables = document["known"].as_array_of_tables_mut()?;
    let above = raw(tables.get(index)?.decor().prefix()).to_owned();
    tables.remove(index);
    if above.contains('#') {
        match tables.get_mut(index).map(Table::decor_mut) {
            Some(next) => next.set_prefix(above + raw(next.prefix())),
            None => document.set_trailing(above + raw(Some(document.trailing()))),
        }
    }
    Some(())
}

fn append(document: &mut DocumentMut, entry: &Entry) -> Option<()> {
    let mut table = Table::new();
    table["scenario"] = value(&entry.scenario);
    table["requirements"] = value(Array::from_iter(&entry.requirements));
    table["verdict"] = value(entry.verdict.to_string());
    table["reason"] = value(&entry.reason);
    if entry.flaky {
        table["flaky"] = value(true);
    }
    if let Item::Value(inline) = document.entry("known").or_insert(ArrayOfTables::new().into()) {
        inline.as_array_mut()?.push(table.into_inline_table());
        return Some(());
    }
    // Comments at the end stay with what they followed.
    let last_words = raw(Some(document.trailing()));
    let gap = if last_words.is_empty() || last_words.ends_with('\n') { "\n" } else { "\n\n" };
    table.decor_mut().set_prefix(format!("{last_words}{gap}"));
    document.set_trailing("");
    document["known"].as_array_of_tables_mut()?.push(table);
    Some(())
}

/// Each line that was in `old` ends as it did there, and a new one as the line in its place did.
fn with_line_endings_of(old: &str, new: &str) -> String {
    let old: Vec<(&str, &str)> = (old.split_inclusive('\n').filter(|line| line.ends_with('\n')))
        .map(|line| line.split_at(line.trim_end_matches(['\r', '\n']).len()))
        .collect();
    let last = old.last().map_or("\n", |(_, ending)| ending);
    let mut rest = &old[..];
    let ended = new.lines().flat_map(|line| {
        let found = rest.iter().position(|(own, _)| *own == line);
        let ending = rest.get(found.unwrap_or(0)).map_or(last, |(_, ending)| ending);
        rest = &rest[found.map_or(0, |at| at + 1)..];
        [line, ending]
    });
    ended.collect()
}
