//! Changes a baseline's text, and leaves all else in it as its author wrote it.

use toml_edit::{
    Array, ArrayOfTables, Decor, DocumentMut, Item, RawString, Table, TableLike, Value,
};
use toml_parser::lexer::TokenKind;

use super::FORMAT;
use super::entry::{Entry, OfFinding};

/// What becomes of one entry that is in the file.
pub(super) enum Edit {
    /// These requirements leave it. With the last one it goes too, and so do the comments within
    /// it, unless it lives on in another entry.
    Drop {
        ids: Vec<String>,
        keeps_comments: bool,
    },
    Restate(OfFinding),
    Remove,
}

/// `edits` name entries by their place in the file, in rising order. `added` go at the end.
pub(super) fn apply(text: &str, edits: &[(usize, Edit)], added: &[Entry]) -> Option<String> {
    let mut document: DocumentMut = text.replace("\r\n", "\n").parse().ok()?;
    for (index, edit) in edits.iter().rev() {
        let item = document["known"].get_mut(*index)?;
        let whole = item.to_string();
        let entry = item.as_table_like_mut()?;
        match edit {
            Edit::Restate(now) => restate(entry, &table_of(&Entry::Finding(now.clone()))?),
            Edit::Remove => remove_entry(&mut document, *index, "")?,
            Edit::Drop { ids, keeps_comments } => {
                let listed = entry.get_mut("requirements")?.as_array_mut()?;
                for id in ids {
                    let place = listed.iter().position(|own| own.as_str() == Some(id))?;
                    remove_item(listed, place);
                }
                if listed.is_empty() {
                    let comments =
                        if *keeps_comments { comments_in(&whole) } else { String::new() };
                    remove_entry(&mut document, *index, &comments)?;
                }
            }
        }
    }
    added.iter().try_for_each(|entry| append(&mut document, table_of(entry)?))?;
    if added.iter().any(|entry| matches!(entry, Entry::Finding(_))) {
        set(document.as_table_mut(), "format", i64::from(FORMAT).into());
    }
    Some(with_line_endings_of(text, &document.to_string()))
}

fn table_of(entry: &Entry) -> Option<Table> {
    let written: DocumentMut = toml::to_string(entry).ok()?.parse().ok()?;
    Some(written.as_table().iter().map(|(key, item)| (key, item.clone())).collect())
}

fn comments_in(text: &str) -> String {
    let tokens = toml_parser::Source::new(text).lex();
    let comments = tokens.filter(|token| token.kind() == TokenKind::Comment);
    comments.map(|token| format!("{}\n", &text[token.span().start()..token.span().end()])).collect()
}

/// A value that means what it did keeps its spelling.
fn set(table: &mut dyn TableLike, key: &str, mut new: Value) {
    let meaning = |value: &Value| {
        let texts = value.as_array().into_iter().flatten().chain([value]).filter_map(Value::as_str);
        let texts: std::collections::BTreeSet<_> = texts.map(str::to_owned).collect();
        (texts, value.as_bool(), value.as_integer())
    };
    match table.get_mut(key) {
        Some(Item::Value(old)) if meaning(old) == meaning(&new) => {}
        Some(Item::Value(old)) => {
            *new.decor_mut() = old.decor().clone();
            *old = new;
        }
        _ => _ = table.insert(key, Item::Value(new)),
    }
}

fn restate(entry: &mut dyn TableLike, now: &Table) {
    for key in ["level", "seen_in"].into_iter().filter(|key| !now.contains_key(key)) {
        entry.remove(key);
    }
    for (key, value) in now.iter().filter_map(|(key, item)| Some((key, item.as_value()?))) {
        set(entry, key, value.clone());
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
fn remove_entry(document: &mut DocumentMut, index: usize, within: &str) -> Option<()> {
    if let Some(inline) = document["known"].as_array_mut() {
        remove_item(inline, index);
        return Some(());
    }
    let tables = document["known"].as_array_of_tables_mut()?;
    let above = raw(tables.get(index)?.decor().prefix()).to_owned() + within;
    tables.remove(index);
    if above.contains('#') {
        match tables.get_mut(index).map(Table::decor_mut) {
            Some(next) => next.set_prefix(above + raw(next.prefix())),
            None => document.set_trailing(above + raw(Some(document.trailing()))),
        }
    }
    Some(())
}

fn append(document: &mut DocumentMut, mut table: Table) -> Option<()> {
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
