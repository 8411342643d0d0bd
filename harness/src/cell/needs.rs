//! Finds what a program needs beside itself: its package, its interpreter, a virtual environment.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::{env, fs};

use nix::unistd::{Uid, User};

use super::search::Search;
use super::view::{View, is_system};

/// Folders that hold many things which have nothing to do with one another, as do those above them.
const SHARED: [&str; 9] =
    ["/tmp", "/var/tmp", "/dev/shm", "/opt", "/srv", "/mnt", "/media", "/run/user", "/var/lib"];
const SHARED_IN_A_HOME: [&str; 9] = [
    "bin",
    ".local/bin",
    ".local/share",
    ".local/state",
    ".config",
    ".cache",
    "Desktop",
    "Documents",
    "Downloads",
];
const PACKAGE_MARKS: [&str; 3] = ["package.json", "pyproject.toml", "setup.py"];
const VENV_MARK: &str = "pyvenv.cfg";
/// How much of a file the kernel reads to find its `#!` line.
const SHEBANG_LIMIT: u64 = 256;

pub(super) struct Needs {
    pub(super) view: View,
    /// The folders in which an interpreter was found through `PATH`.
    pub(super) path: Vec<PathBuf>,
    search: Search,
    homes: Vec<PathBuf>,
    seen: BTreeSet<PathBuf>,
}

impl Needs {
    pub(super) fn new(mut view: View, search: Search) -> Self {
        let own = User::from_uid(Uid::current()).ok().flatten().map(|user| user.dir);
        let others = fs::read_dir("/home").into_iter().flatten().flatten().map(|home| home.path());
        let homes = env::var_os("HOME").map(PathBuf::from).into_iter().chain(own).chain(others);
        let homes: Vec<PathBuf> = homes.filter_map(|home| home.canonicalize().ok()).collect();
        // A home may lie in a system folder. A system user's may be one, such as `/usr/sbin`.
        let is_personal = |home: &&PathBuf| !home.ends_with("bin") && !home.ends_with("sbin");
        homes.iter().filter(is_personal).for_each(|home| view.hide(home));
        Self { view, path: Vec::new(), search, homes, seen: BTreeSet::new() }
    }

    /// Such a folder is never shown unasked: a program in it comes alone.
    pub(super) fn is_shared(&self, folder: &Path) -> bool {
        let in_homes =
            self.homes.iter().flat_map(|home| SHARED_IN_A_HOME.map(|name| home.join(name)));
        let temp = env::temp_dir().canonicalize();
        let mut shared = SHARED.iter().map(PathBuf::from).chain(temp).chain(in_homes);
        shared.any(|path| path.starts_with(folder)) || folder == Path::new("/home")
    }

    pub(super) fn add_program(&mut self, program: &Path) {
        let Ok(real) = self.view.show(program) else { return };
        if !self.seen.insert(program.to_owned()) {
            return;
        }
        let head = head_of(&real);
        for place in BTreeSet::from([in_real_folder(program), real]) {
            self.add_surroundings(&place, head.starts_with(b"\x7fELF"));
        }
        match interpreter(&String::from_utf8_lossy(&head)) {
            Some(path) if path.is_absolute() => self.add_program(&path),
            Some(name) => self.search.find(name).iter().for_each(|found| self.add_tool(found)),
            None => {}
        }
    }

    /// A file is taken for a script, and a folder for a package.
    pub(super) fn add_named(&mut self, path: &Path) {
        match path.canonicalize() {
            Ok(real) if real.is_dir() && !self.is_shared(&real) => self.add_package(path),
            Ok(real) if real.is_file() => self.add_program(path),
            _ => {}
        }
    }

    /// A program that must be on the cell's `PATH` too.
    pub(super) fn add_tool(&mut self, tool: &Path) {
        let tool = in_real_folder(tool);
        self.path.extend(tool.parent().map(Path::to_owned));
        self.add_program(&tool);
    }

    fn add_surroundings(&mut self, file: &Path, is_native: bool) {
        let Some(folder) = file.parent() else { return };
        let prefix = folder.parent().unwrap_or(folder);
        if prefix.join(VENV_MARK).is_file() {
            return self.add_venv(prefix);
        }
        if let Some(modules) = file.ancestors().filter(|up| up.ends_with("node_modules")).last() {
            return drop(self.view.show(modules));
        }
        let has = |name| prefix.join(name).is_dir();
        let is_installation =
            folder.ends_with("shims") || folder.ends_with("bin") && (has("lib") || has("libexec"));
        // A native program has no sources to load, however close they lie.
        let mut own = folder.ancestors().take_while(|up| !is_native && !self.is_shared(up));
        let marked = own.find(|up| PACKAGE_MARKS.iter().any(|mark| up.join(mark).is_file()));
        let installation = Some(prefix).filter(|_| is_installation && !self.is_shared(prefix));
        self.add_package(installation.or(marked).unwrap_or(folder));
        // Node looks for a package's dependencies in every folder above it.
        for above in marked
            .filter(|it| it.join("package.json").is_file())
            .iter()
            .flat_map(|it| it.ancestors())
        {
            drop(self.view.show(&above.join("node_modules")));
        }
    }

    /// Its dot files stay hidden: that is where a checkout keeps `.env` and git's credentials.
    pub(super) fn add_package(&mut self, folder: &Path) {
        if self.is_shared(folder) || is_system(folder) && self.view.shows(folder) {
            return;
        }
        let Ok(real) = self.view.show(folder) else { return };
        for entry in fs::read_dir(real).into_iter().flatten().flatten() {
            if entry.path().join(VENV_MARK).is_file() {
                self.add_venv(&entry.path());
            } else if entry.file_name().as_encoded_bytes().starts_with(b".") {
                self.view.hide(&entry.path());
            }
        }
    }

    fn add_venv(&mut self, venv: &Path) {
        if !self.seen.insert(venv.to_owned()) {
            return;
        }
        // One may be made right in a checkout or a home, so it is taken part by part.
        for part in [VENV_MARK, "bin", "lib", "lib64", "include", "share", "etc"] {
            drop(self.view.show(&venv.join(part)));
        }
        self.add_program(&venv.join("bin/python"));
        let settings = fs::read_to_string(venv.join(VENV_MARK)).unwrap_or_default();
        let mut pairs = settings.lines().filter_map(|line| line.split_once('='));
        if let Some((_, base)) = pairs.find(|(key, _)| key.trim() == "home") {
            self.add_program(&Path::new(base.trim()).join("python3"));
        }
        for python in entries(&venv.join("lib")) {
            let installed = entries(&python.join("site-packages"));
            for source in installed.iter().flat_map(|entry| sources_named_by(entry)) {
                self.add_package(&source);
            }
        }
    }
}

pub(super) fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

/// Where an editable install keeps its code, by a `.pth` file or by its `direct_url.json`.
fn sources_named_by(entry: &Path) -> Vec<PathBuf> {
    if entry.extension().is_some_and(|extension| extension == "pth") {
        let text = fs::read_to_string(entry).unwrap_or_default();
        return text.lines().map(PathBuf::from).filter(|path| path.is_absolute()).collect();
    }
    let origin = fs::read(entry.join("direct_url.json")).unwrap_or_default();
    let origin: serde_json::Value = serde_json::from_slice(&origin).unwrap_or_default();
    let url = origin["url"].as_str().filter(|_| origin["dir_info"]["editable"] == true);
    let path = url.and_then(|url| url.strip_prefix("file://"));
    let decoded = path.map(|path| percent_encoding::percent_decode_str(path).decode_utf8_lossy());
    decoded.map(|path| PathBuf::from(&*path)).into_iter().collect()
}

fn head_of(program: &Path) -> Vec<u8> {
    let mut head = Vec::new();
    // What cannot be read has no interpreter to find.
    let file = crate::input::open(program, u64::MAX);
    drop(file.and_then(|file| file.take(SHEBANG_LIMIT).read_to_end(&mut head)));
    head
}

/// The interpreter that the kernel would start for this file.
pub(super) fn interpreter_of(program: &Path) -> Option<PathBuf> {
    interpreter(&String::from_utf8_lossy(&head_of(program))).filter(|path| path.is_absolute())
}

/// What a `#!` line starts: a path, or the name that `env` is to look up.
fn interpreter(head: &str) -> Option<PathBuf> {
    let mut words = head.strip_prefix("#!")?.lines().next()?.split_whitespace();
    let first = Path::new(words.next()?);
    if !first.ends_with("env") {
        return Some(first.to_owned());
    }
    words.find(|word| !word.starts_with('-') && !word.contains('=')).map(PathBuf::from)
}

/// Resolves links in the folders but not in the name, which a program may look at.
pub(super) fn in_real_folder(program: &Path) -> PathBuf {
    let folder = program.parent().and_then(|folder| folder.canonicalize().ok());
    folder.zip(program.file_name()).map_or(program.to_owned(), |(folder, name)| folder.join(name))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::write_file;

    /// Which of `files` a cell shows for the first of them, in a made-up home.
    fn shown_for(files: &[(&'static str, &str)]) -> Vec<&'static str> {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap();
        for (name, text) in files {
            write_file(&home.join(name), &text.replace('~', home.to_str().unwrap()), 0o755)
                .unwrap();
        }
        let mut needs = Needs {
            homes: vec![home.clone()],
            ..Needs::new(View::default(), Search::with_first(Vec::new()))
        };
        needs.add_program(&home.join(files[0].0));
        let names = files.iter().map(|(name, _)| *name);
        names.filter(|name| needs.view.shows(&home.join(name))).collect()
    }

    #[test]
    fn a_program_in_a_home_or_another_shared_folder_comes_alone() {
        for program in ["run", "bin/run", ".local/bin/run", "Downloads/run"] {
            let others = ["notes", "package.json", "lib/x", "bin/x", ".local/lib/x", "Downloads/x"];
            let files: Vec<_> =
                [program].into_iter().chain(others).map(|name| (name, "")).collect();
            assert_eq!(shown_for(&files), [program]);
        }
    }

    #[test]
    fn a_tool_in_a_bin_folder_brings_an_installation_and_no_other_neighbour() {
        let installed = [("node/bin/node", ""), ("node/lib/x", ""), ("other/x", "")];
        assert_eq!(shown_for(&installed), ["node/bin/node", "node/lib/x"]);
        let loose = [(".cargo/bin/rg", ""), (".cargo/credentials.toml", "")];
        assert_eq!(shown_for(&loose), [".cargo/bin/rg"]);
    }

    #[test]
    fn a_script_brings_its_package_without_dot_files_and_its_interpreter() {
        let needed = [
            ("mono/cli/dist/main.js", "#!~/node/bin/node\n"),
            ("mono/cli/package.json", ""),
            ("mono/node_modules/.bin/x", ""),
            ("node/bin/node", ""),
            ("node/lib/x", ""),
        ];
        let private = [("mono/cli/.env", ""), ("mono/cli/.git/config", ""), ("mono/notes", "")];
        assert_eq!(shown_for(&[&needed[..], &private].concat()), needed.map(|(name, _)| name));
    }

    #[test]
    fn a_virtual_environment_brings_its_base_and_its_editable_installs() {
        let editable = r#"{"url": "file://~/my%20tool", "dir_info": {"editable": true}}"#;
        let copied = r#"{"url": "file://~/copied", "dir_info": {}}"#;
        let needed = [
            ("work/.venv/bin/agent", "#!~/work/.venv/bin/python\n"),
            ("work/.venv/bin/python", ""),
            ("work/.venv/pyvenv.cfg", "home = ~/base/bin\r\nversion = 3\n"),
            ("work/.venv/lib/python3/site-packages/a.pth", "import x\n~/old/src\n"),
            ("work/.venv/lib/python3/site-packages/b.dist-info/direct_url.json", editable),
            ("work/.venv/lib/python3/site-packages/c.dist-info/direct_url.json", copied),
            ("base/bin/python3", ""),
            ("base/lib/os.py", ""),
            ("old/src/a.py", ""),
            ("my tool/b.py", ""),
        ];
        let private = [("work/notes", ""), ("copied/c.py", ""), ("my tool/.env", "")];
        assert_eq!(shown_for(&[&needed[..], &private].concat()), needed.map(|(name, _)| name));
    }

    #[test]
    fn env_is_seen_through() {
        for line in ["#!/usr/bin/env node\n", "#! /usr/bin/env -S A=1 node --flag\r\n"] {
            assert_eq!(interpreter(line), Some("node".into()));
        }
        assert_eq!(interpreter("node"), None);
    }
}
