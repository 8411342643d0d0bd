//! Refs and their logs, whether they are loose, packed or in tables.

use std::collections::{BTreeMap, BTreeSet};

use super::cursor::ID_BYTES;
use super::folder::GitFolder;
use super::reftable::Tables;

pub(super) struct Refs {
    pub targets: BTreeMap<String, String>,
    pub logs: BTreeMap<String, Vec<String>>,
    pub is_reftable: bool,
}

pub(super) fn read(folder: &GitFolder, damage: &mut BTreeSet<String>) -> Refs {
    // With tables, git leaves a HEAD that no older git can take for a branch.
    let mut refs = match folder.bytes("HEAD").map(<[u8]>::trim_ascii) {
        Some(b"ref: refs/heads/.invalid") => in_tables(folder, damage),
        _ => in_files(folder, damage),
    };
    // The null id marks a log that exists, or a ref's end.
    refs.logs.values_mut().for_each(|ids| ids.retain(|id| id.bytes().any(|digit| digit != b'0')));
    refs.logs.retain(|_, ids| !ids.is_empty());
    refs
}

fn in_tables(folder: &GitFolder, damage: &mut BTreeSet<String>) -> Refs {
    let mut tables = Tables::default();
    let list = String::from_utf8_lossy(folder.bytes("reftable/tables.list").unwrap_or_default());
    for name in list.lines().map(|name| format!("reftable/{name}")) {
        if folder.bytes(&name).and_then(|table| tables.add(table)).is_none() {
            damage.insert(format!("{name} is gone or malformed"));
        }
    }
    let mut logs = BTreeMap::<_, Vec<_>>::new();
    for ((name, _), id) in tables.logs {
        logs.entry(name).or_default().push(id);
    }
    Refs { targets: tables.targets, logs, is_reftable: true }
}

fn in_files(folder: &GitFolder, damage: &mut BTreeSet<String>) -> Refs {
    let mut targets = BTreeMap::new();
    let packed = String::from_utf8_lossy(folder.bytes("packed-refs").unwrap_or_default());
    for line in packed.lines().filter(|line| !line.starts_with(['#', '^'])) {
        match line.split_once(' ').filter(|(id, _)| is_id(id)) {
            Some((id, name)) => drop(targets.insert(name.to_owned(), id.to_owned())),
            None => drop(damage.insert("packed-refs is malformed".to_owned())),
        }
    }
    let loose = folder.names_in("refs/").map(|(name, _)| format!("refs/{name}"));
    for name in loose.chain(["HEAD".to_owned()]).filter(|name| !name.ends_with(".lock")) {
        let Some(text) = folder.bytes(&name).map(String::from_utf8_lossy) else { continue };
        match (text.trim(), text.strip_prefix("ref:")) {
            (_, Some(other)) => drop(targets.insert(name, format!("ref: {}", other.trim()))),
            (id, None) if is_id(id) => drop(targets.insert(name, id.to_owned())),
            _ => drop(damage.insert(format!("{name} is malformed"))),
        }
    }
    let logs = folder.names_in("logs/").filter_map(|(name, entry)| {
        let text = String::from_utf8_lossy(entry.bytes()?);
        let ids = text.lines().filter_map(|line| line.split(' ').nth(1)).filter(|id| is_id(id));
        Some((name.to_owned(), ids.map(str::to_owned).collect()))
    });
    Refs { targets, logs: logs.collect(), is_reftable: false }
}

fn is_id(text: &str) -> bool {
    text.len() == 2 * ID_BYTES && text.bytes().all(|digit| digit.is_ascii_hexdigit())
}
