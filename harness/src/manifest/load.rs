//! Reads a manifest, lays it over the one it extends, and checks what a schema cannot.

use std::fs::File;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::diagnose::{Document, ManifestError, suggest};
use super::template::{FORMS, placeholders};
use super::{CONTRACT, FORMAT, Manifest, scope};

/// The name and text of each built-in manifest.
pub type BuiltIns = &'static [(&'static str, &'static str)];

const SIZE_LIMIT: u64 = 1 << 20;

/// A manifest's text, and where it came from.
#[derive(Clone, Debug)]
pub struct Source {
    /// The built-in name, or the path as the user gave it.
    pub origin: String,
    pub text: String,
    /// What relative paths in the manifest start from.
    pub folder: PathBuf,
}

impl Source {
    /// Takes `runner` as a built-in name, or else as a file.
    pub fn find(runner: &str, built_ins: BuiltIns) -> Result<Self, ManifestError> {
        let origin = runner.to_owned();
        if let Some((_, text)) = built_ins.iter().find(|(name, _)| *name == runner) {
            return Ok(Self { origin, text: (*text).to_owned(), folder: ".".into() });
        }
        let path = Path::new(runner);
        if !path.exists() && !runner.contains(['/', '.']) {
            let choices = built_ins.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
            return Err(ManifestError::UnknownRunner { name: origin, choices });
        }
        let unreadable = |source| ManifestError::Unreadable { file: origin.clone(), source };
        let mut text = String::new();
        let file = File::open(path).map_err(unreadable)?;
        file.take(SIZE_LIMIT + 1).read_to_string(&mut text).map_err(unreadable)?;
        if text.len() as u64 > SIZE_LIMIT {
            return Err(ManifestError::TooLarge { file: origin });
        }
        let mut folder = std::path::absolute(path).map_err(unreadable)?;
        folder.pop();
        // A multi-line string must read the same whichever line ending the file was saved with.
        Ok(Self { origin, text: text.replace("\r\n", "\n"), folder })
    }

    pub fn load(&self, built_ins: BuiltIns) -> Result<Manifest, ManifestError> {
        let document = Document::parse(&self.origin, &self.text)?;
        check_version(&document, "format", FORMAT)?;
        check_version(&document, "contract", CONTRACT)?;
        let merged = Spanned::new(0..0, extended(&document, built_ins)?);
        let manifest = Manifest::deserialize(toml::de::Deserializer::from(merged.clone()))
            .map_err(|error| document.explain(&error))?;
        check_placeholders(&document, &manifest, merged.get_ref(), &mut Vec::new())?;
        check_consistency(&document, &manifest)?;
        Ok(manifest)
    }
}

/// A manifest states both versions itself, so that a newer built-in never raises them for it.
fn check_version(document: &Document, key: &str, newest: u32) -> Result<(), ManifestError> {
    let stated = document.table.get(key).and_then(|value| value.get_ref().as_integer());
    match stated.and_then(|number| number.as_str().parse::<u32>().ok()) {
        Some(version) if (1..=newest).contains(&version) => Ok(()),
        Some(version) if version > newest => Err(document.mistake(
            &[key],
            format!("this runcert knows {key} {newest}, not {version}"),
            "install a newer runcert",
        )),
        _ => Err(document.mistake(
            &[key],
            format!("the {key} version must be stated as a whole number from 1"),
            format!("write `{key} = {newest}` at the top of the file"),
        )),
    }
}

fn extended<'a>(
    document: &Document<'a>,
    built_ins: BuiltIns,
) -> Result<DeTable<'a>, ManifestError> {
    let own = document.table.clone();
    let Some(parent) = own.get("extends").and_then(|name| name.get_ref().as_str()) else {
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
            let problem = format!("`{parent}` has no `{key}`");
            return Err(document.mistake(&["without"], problem, "take it out of the list"));
        }
    }
    merge(&mut base, own);
    Ok(base)
}

fn remove(table: &mut DeTable, key: &str) -> Option<()> {
    if table.remove(key).is_some() {
        return Some(());
    }
    let (first, rest) = key.split_once('.')?;
    match table.get_mut(first)?.get_mut() {
        DeValue::Table(inner) => remove(inner, rest),
        _ => None,
    }
}

/// Tables are merged key by key, but for extractors and arguments, which make sense only whole.
fn merge<'a>(base: &mut DeTable<'a>, own: DeTable<'a>) {
    for (key, mut value) in own {
        let inherited = base.remove(key.get_ref().as_ref()).map(Spanned::into_inner);
        if let (Some(DeValue::Table(mut inherited)), DeValue::Table(table)) =
            (inherited, value.get_mut())
            && key.get_ref() != "arguments"
            && !table.contains_key("pointer")
            && !table.contains_key("regex")
        {
            merge(&mut inherited, std::mem::take(table));
            *table = inherited;
        }
        base.insert(key, value);
    }
}

fn check_placeholders<'a>(
    document: &Document,
    manifest: &Manifest,
    table: &'a DeTable,
    key: &mut Vec<&'a str>,
) -> Result<(), ManifestError> {
    for (name, value) in table.iter().filter(|(name, _)| name.get_ref() != "regex") {
        key.push(name.get_ref());
        let mut values = vec![value.get_ref()];
        while let Some(value) = values.pop() {
            match value {
                DeValue::Table(inner) => check_placeholders(document, manifest, inner, key)?,
                DeValue::Array(items) => values.extend(items.iter().map(Spanned::get_ref)),
                DeValue::String(text) => check_text(document, manifest, text, key)?,
                _ => {}
            }
        }
        key.pop();
    }
    Ok(())
}

fn check_text(
    document: &Document,
    manifest: &Manifest,
    text: &str,
    key: &[&str],
) -> Result<(), ManifestError> {
    for (name, form) in placeholders(text) {
        let known = scope::variables(manifest, key);
        if !known.contains(&name) {
            let problem = format!("there is no variable `{name}` here");
            return Err(document.mistake(key, problem, suggest(name, &known)));
        }
        if let Some(form) = form.filter(|form| !FORMS.contains(form)) {
            let problem = format!("a value cannot be written as `{form}`");
            return Err(document.mistake(key, problem, suggest(form, &FORMS)));
        }
    }
    Ok(())
}

fn check_consistency(document: &Document, manifest: &Manifest) -> Result<(), ManifestError> {
    let Manifest { tools, commands, .. } = manifest;
    let has_tools = tools.all().next().is_some();
    let about_a_process =
        tools.poll.is_some() || tools.stdin.is_some() || tools.terminate.is_some();
    let endless = manifest.daemon.as_ref().is_some_and(|daemon| daemon.idle.is_none());
    let gaps = [
        (has_tools && manifest.api.is_none(), "tools", "a wire API", "set `api`"),
        (
            has_tools && commands.run.is_none(),
            "tools",
            "a way to hand over a task",
            "set `commands.run`",
        ),
        (
            about_a_process && tools.start.is_none(),
            "tools",
            "a way to start a process",
            "add `[tools.start]`",
        ),
        (
            endless && manifest.ledger.is_none(),
            "daemon",
            "a way to see the run's end",
            "set `daemon.idle`",
        ),
    ];
    if let Some((_, key, need, help)) = gaps.into_iter().find(|(missing, ..)| *missing) {
        return Err(document.mistake(&[key], format!("this section needs {need}"), help));
    }
    for name in manifest.files.keys() {
        let mut parts = Path::new(name).components();
        if !parts.all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            let problem = "a seeded file must lie in the project or in HOME";
            return Err(document.mistake(&["files", name], problem, "write `PATH` or `~/PATH`"));
        }
    }
    Ok(())
}
