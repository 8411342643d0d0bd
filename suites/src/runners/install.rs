//! Fetches a release into a draft, which takes its place only once it is whole.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::Path;

use runcert_harness::cell::Interrupt;
use runcert_harness::manifest::{Source, Variables};
use runcert_manifests::MANIFESTS;

use super::Release;
use super::manager::pause;
use super::registry::Order;

const DRAFT: &str = ".draft-";

impl Release {
    /// Whatever the outcome, its folder is whole or as it was. Its runtime has to be there.
    pub fn install(&self, runners: &Path, interrupt: &Interrupt) -> io::Result<()> {
        fs::create_dir_all(runners)?;
        let turn = File::open(runners)?;
        while let Err(busy) = turn.try_lock() {
            matches!(busy, fs::TryLockError::WouldBlock).then_some(()).ok_or(busy)?;
            pause(interrupt)?;
        }
        // Only an install that was killed leaves one.
        for entry in fs::read_dir(runners)?.flatten() {
            if entry.file_name().to_string_lossy().starts_with(DRAFT) {
                fs::remove_dir_all(entry.path())?;
            }
        }
        if self.is_in(runners) {
            return Ok(());
        }
        let (root, registry) = (self.root(runners), self.pin.registry);
        let place = root.join(self.name);
        let mut held = fs::read_dir(&place).into_iter().flatten().flatten();
        if let Some(other) = held.find(|entry| !registry.may_have_made(entry)) {
            return Err(io::Error::other(format!("{} is in the way", other.path().display())));
        }

        let draft = tempfile::Builder::new().prefix(DRAFT).tempdir_in(runners)?;
        let copy = draft.path().join(self.name);
        registry.fetch(&Order {
            package: self.package(),
            version: &self.version,
            extras: &self.pin.extras,
            lock: self.lock(),
            runtime: self.pin.runtime.as_ref().map(|name| runners.join(name)).as_deref(),
            draft: draft.path(),
            copy: &copy,
            place: &place,
            interrupt,
        })?;
        self.find_program_in(draft.path())?;
        fs::create_dir_all(&root)?;
        // A manifest looks for the runtime beside the copy.
        let is_due = |name: &&String| !self.is_pinned() && !root.join(name).is_symlink();
        for runtime in self.pin.runtime.iter().filter(is_due) {
            symlink(Path::new("..").join(runtime), root.join(runtime))?;
        }
        if place.exists() {
            fs::rename(&place, draft.path().join("replaced"))?;
        }
        fs::rename(copy, place)
    }

    fn find_program_in(&self, root: &Path) -> io::Result<()> {
        if self.pin.is_runtime {
            return Ok(());
        }
        let source = Source::find(self.pin.serves.as_deref().unwrap_or(self.name), MANIFESTS);
        let manifest =
            source.and_then(|source| source.load(MANIFESTS)).map_err(io::Error::other)?;
        let adapter =
            manifest.acp.and_then(|acp| acp.program).filter(|_| self.pin.serves.is_some());
        let mut variables = Variables::default();
        variables.set_path("runners", root);
        let program =
            variables.text(&adapter.unwrap_or(manifest.program)).map_err(io::Error::other)?;
        let program = Path::new(&program);
        if self.pin.brotli && !program.exists() {
            unpack(program)?;
        }
        if program.exists() {
            return Ok(());
        }
        let missing = program.strip_prefix(root.join(self.name)).unwrap_or(program).display();
        Err(io::Error::other(format!("this release has no {missing}, at least for this machine")))
    }
}

/// Without its packed form, the program stays missing.
fn unpack(program: &Path) -> io::Result<()> {
    let Ok(mut packed) = File::open(program.with_extension("br")) else { return Ok(()) };
    let mut unpacked = File::options().write(true).create_new(true).mode(0o755).open(program)?;
    brotli_decompressor::BrotliDecompress(&mut packed, &mut unpacked)
}
