//! Finds a manifest, and reads it.

use std::path::{Path, PathBuf};

use toml::Spanned;

use super::bounds::check_bounds;
use super::diagnose::{Document, ManifestError};
use super::extend::{BuiltIns, extended};
use super::validate::validate;
use super::{CONTRACT, FORMAT, Manifest};
use crate::evidence::sha256_hex;
use crate::input::Text;

const SIZE_LIMIT: u64 = 1 << 20;

/// A manifest's text, and where it came from.
#[derive(Clone, Debug)]
pub struct Source {
    /// The built-in name, or the path as the user gave it.
    pub origin: String,
    pub text: String,
    /// Of the file as it was saved.
    pub sha256: String,
    /// What relative paths in the manifest start from.
    pub folder: PathBuf,
}

impl Source {
    /// Takes `runner` as a built-in name, or else as a file.
    pub fn find(runner: &str, built_ins: BuiltIns) -> Result<Self, ManifestError> {
        let origin = runner.to_owned();
        if let Some((_, text)) = built_ins.iter().find(|(name, _)| *name == runner) {
            let sha256 = sha256_hex(text);
            return Ok(Self { origin, text: (*text).to_owned(), sha256, folder: ".".into() });
        }
        let path = Path::new(runner);
        if !path.exists() && !runner.contains(['/', '.']) {
            let choices = built_ins.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
            return Err(ManifestError::UnknownRunner { name: origin, choices });
        }
        let unreadable = |source| ManifestError::Unreadable { file: origin.clone(), source };
        let Text { text, saved } = Text::read(path, SIZE_LIMIT).map_err(unreadable)?;
        // A cell keeps the folder reachable, but not what a `..` or a link passes on the way.
        let folder = Path::new(".").join(path).with_file_name("").canonicalize();
        Ok(Self { folder: folder.map_err(unreadable)?, origin, text, sha256: sha256_hex(saved) })
    }

    pub fn load(&self, built_ins: BuiltIns) -> Result<Manifest, ManifestError> {
        // A multi-line string must read the same whichever line ending the file was saved with.
        let text = self.text.replace("\r\n", "\n");
        let document = Document::parse(&self.origin, &text)?;
        check_bounds(&document)?;
        check_version(&document, "format", FORMAT)?;
        check_version(&document, "contract", CONTRACT)?;
        let merged = extended(&document, built_ins)?;
        let deserializer = toml::de::Deserializer::from(Spanned::new(0..0, merged.clone()));
        let mut manifest: Manifest = serde_path_to_error::deserialize(deserializer)
            .map_err(|error| document.explain(&error))?;
        validate(&document, &manifest, &merged)?;

        // As with --bin, a bare name means the file here if there is one, and else one on PATH.
        let program = &mut manifest.program.0;
        if !program.contains('/') && self.folder.join(&*program).is_file() {
            program.insert_str(0, "./");
        }
        Ok(manifest)
    }
}

/// A manifest states both versions itself, so that a newer built-in never raises them for it.
fn check_version(document: &Document, key: &str, newest: u32) -> Result<(), ManifestError> {
    let stated = document.table.get(key).and_then(|value| value.get_ref().as_integer());
    match stated.and_then(|number| u32::from_str_radix(number.as_str(), number.radix()).ok()) {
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
