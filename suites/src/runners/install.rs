//! Fetches a release with npm, into a draft that takes its place only once it is whole.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Read, Seek};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use nix::sys::prctl::set_pdeathsig;
use nix::sys::signal::{Signal, killpg};
use nix::sys::stat::{Mode, umask};
use nix::unistd::Pid;
use runcert_harness::cell::Interrupt;
use runcert_harness::manifest::{Source, Variables};
use runcert_manifests::{LOCKS, MANIFESTS};
use serde_json::json;

use super::Release;

const DRAFT: &str = ".draft-";
const LOCK_FILE: &str = "package-lock.json";
/// All that an install puts in a runner's folder.
const INSTALLED: [&str; 3] = ["node_modules", "package.json", LOCK_FILE];
const LOOK_EVERY: Duration = Duration::from_millis(50);
/// How many lines of npm's complaint are passed on.
const LINES_SHOWN: usize = 8;

impl Release {
    /// Whatever the outcome, its folder is whole or as it was.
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
        let root = self.root(runners);
        let place = root.join(self.name);
        let mut held = fs::read_dir(&place).into_iter().flatten().flatten();
        if let Some(other) = held.find(|it| INSTALLED.iter().all(|name| it.file_name() != *name)) {
            return Err(io::Error::other(format!("{} is in the way", other.path().display())));
        }

        let draft = tempfile::Builder::new().prefix(DRAFT).tempdir_in(runners)?;
        let copy = draft.path().join(self.name);
        self.fetch(&copy, interrupt)?;
        self.find_program_in(draft.path())?;
        fs::create_dir_all(&root)?;
        if place.exists() {
            fs::rename(&place, draft.path().join("replaced"))?;
        }
        fs::rename(copy, place)
    }

    fn fetch(&self, folder: &Path, interrupt: &Interrupt) -> io::Result<()> {
        fs::create_dir(folder)?;
        fs::set_permissions(folder, Permissions::from_mode(0o755))?;
        let wanted = json!({ "dependencies": { &self.pin.package: self.version } });
        fs::write(folder.join("package.json"), format!("{wanted:#}\n"))?;
        let lock = LOCKS.iter().find(|(name, _)| *name == self.name && self.is_pinned());
        lock.iter().try_for_each(|(_, text)| fs::write(folder.join(LOCK_FILE), text))?;

        let mut said = tempfile::tempfile_in(folder)?;
        let mut npm = Command::new("npm");
        npm.arg(if lock.is_some() { "ci" } else { "install" });
        npm.args(["--ignore-scripts", "--include=optional", "--no-audit", "--no-fund"]);
        npm.args(["--omit-lockfile-registry-resolved", "--loglevel=error", "--prefix", "."]);
        npm.current_dir(folder)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(said.try_clone()?);
        let before_exec = || {
            // A cell's user has to read the copy.
            umask(Mode::from_bits_truncate(0o022));
            Ok(set_pdeathsig(Signal::SIGKILL)?)
        };
        // SAFETY: the closure makes two system calls, and neither allocates nor takes a lock.
        unsafe { npm.pre_exec(before_exec) };
        let mut npm = npm.process_group(0).spawn().map_err(|error| match error.kind() {
            ErrorKind::NotFound => {
                io::Error::other("npm is not on PATH; it comes with Node.js 20 or later")
            }
            _ => error,
        })?;
        let status = loop {
            if let Some(status) = npm.try_wait()? {
                break status;
            }
            if let Err(interrupted) = pause(interrupt) {
                killpg(Pid::from_raw(npm.id().cast_signed()), Signal::SIGKILL)?;
                return npm.wait().and(Err(interrupted));
            }
        };
        if status.success() {
            return Ok(());
        }
        let mut complaint = Vec::new();
        said.rewind().and_then(|()| said.take(1 << 16).read_to_end(&mut complaint))?;
        let complaint = String::from_utf8_lossy(&complaint);
        let lines: String =
            complaint.lines().take(LINES_SHOWN).flat_map(|line| ["\n  ", line]).collect();
        Err(io::Error::other(format!("npm ended with {status}{lines}")))
    }

    /// npm passes over an optional package that fails its digest or is missing, and a runner's
    /// native program often lies in one.
    fn find_program_in(&self, root: &Path) -> io::Result<()> {
        let source = Source::find(self.pin.serves.as_deref().unwrap_or(self.name), MANIFESTS);
        let manifest =
            source.and_then(|source| source.load(MANIFESTS)).map_err(io::Error::other)?;
        let adapter =
            manifest.acp.and_then(|acp| acp.program).filter(|_| self.pin.serves.is_some());
        let mut variables = Variables::default();
        variables.set_path("runners", root);
        let program =
            variables.text(&adapter.unwrap_or(manifest.program)).map_err(io::Error::other)?;
        let copy = root.join(self.name);
        let lock: serde_json::Value = serde_json::from_slice(&fs::read(copy.join(LOCK_FILE))?)?;
        let cpu = if cfg!(target_arch = "x86_64") { "x64" } else { "arm64" };
        let is_for_this_host = |package: &serde_json::Value| {
            package["os"] == json!(["linux"])
                && package["cpu"] == json!([cpu])
                && package["libc"] != json!(["musl"])
        };
        let packages = lock["packages"].as_object().into_iter().flatten();
        let native =
            packages.filter(|(path, package)| is_for_this_host(package) && !path.contains("musl"));
        let mut due = native.map(|(path, _)| copy.join(path)).chain([program.into()]);
        match due.find(|path| !path.exists()) {
            None => Ok(()),
            Some(missing) => Err(io::Error::other(format!(
                "npm left out {}: its digest is wrong, it could not be fetched, or this release \
                 does not have it for this machine",
                missing.strip_prefix(&copy).unwrap_or(&missing).display()
            ))),
        }
    }
}

fn pause(interrupt: &Interrupt) -> io::Result<()> {
    thread::sleep(LOOK_EVERY);
    interrupt
        .signal()
        .map_or(Ok(()), |signal| Err(io::Error::other(format!("interrupted by {signal}"))))
}
