//! A vendor's first ten minutes: `init`, a manifest with mistakes in it, and `doctor`.

mod bad_files;
mod doctor;
mod init;
mod mistakes;
#[path = "../programs/mod.rs"]
mod programs;
mod runners;
mod saved_forms;

use std::fs;
use std::path::Path;

use assert_cmd::Command;
use runcert_harness::manifest::{Manifest, ManifestError, Source};
use runcert_manifests::MANIFESTS;
use tempfile::TempDir;

use programs::{EXTENDING, RUNCERT, command_in};

fn runcert(folder: &Path) -> Command {
    command_in(folder, RUNCERT).into()
}

/// A folder that holds only `m.toml`.
fn folder_with(manifest: impl AsRef<[u8]>) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("m.toml"), manifest).unwrap();
    folder
}

fn load(manifest: impl AsRef<[u8]>) -> Result<Manifest, ManifestError> {
    let folder = folder_with(manifest);
    Source::find(folder.path().join("m.toml").to_str().unwrap(), MANIFESTS)?.load(MANIFESTS)
}

fn as_saved_on_windows(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}
