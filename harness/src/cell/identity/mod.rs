//! What makes a runner the build that it is: its program, and the code that the program leads to.
//! Where any of it lies does not count, and neither do the system's own programs.

mod npm;
mod python;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashSet};
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use walkdir::{DirEntry, WalkDir};

use super::Installed;
use crate::evidence::{sha256_file, sha256_hex};
use crate::input;
use crate::manifest::{Manifest, Template};
use crate::project::SENTINEL;

const SYSTEM: [&str; 12] = [
    "/bin",
    "/dev",
    "/etc",
    "/lib",
    "/lib64",
    "/proc",
    "/sbin",
    "/sys",
    "/usr/bin",
    "/usr/lib",
    "/usr/lib64",
    "/usr/sbin",
];
const JAVASCRIPT: [&str; 8] = ["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"];
const OTHER_SCRIPTS: [&str; 7] = ["py", "sh", "bash", "rb", "pl", "php", "lua"];
const COMPILED: [&str; 4] = ["node", "wasm", "so", "jar"];
/// A larger script is a bundle, which is hashed and not searched for the names of other files.
const SCRIPT_LIMIT: u64 = 1 << 20;
/// Bounds the walk of a folder that turns out to be no package, such as a home folder.
const ENTRY_LIMIT: usize = 200_000;

/// The same for one build wherever it is installed, and another for any other build.
pub fn package_sha256(installed: &Installed, manifest: &Manifest) -> String {
    let mut package = Package { path: installed.path.clone(), ..Package::default() };
    let variables = installed.variables();
    // What depends on the cell has no value here, and names nothing of the host.
    let on_host = |template: &str| variables.text(&Template(template.to_owned())).ok();
    let python_path = manifest.env.get("PYTHONPATH").and_then(|path| on_host(&path.0));
    package.modules.extend(python_path.iter().flat_map(std::env::split_paths));
    package.note_interpreter(&installed.program);
    package.add_file(&installed.program);

    let Manifest {
        commands,
        daemon,
        approval,
        resources,
        retained,
        workspaces,
        worktrees,
        env,
        ..
    } = manifest;
    let parts =
        json!([commands, daemon, approval, resources, retained, workspaces, worktrees, env]);
    let templates = strings(&parts);
    for template in &templates {
        let Some(text) = on_host(template) else { continue };
        let words = text.split(['=', ':']).chain([text.as_str()]).map(Path::new);
        for path in words.filter(|path| path.is_absolute() && !is_of_system(path)) {
            package.note_interpreter(path);
            if path.is_file() {
                package.add_file(path);
            } else if path.is_dir() && text != *template && path != installed.binaries.folder {
                package.add_tree(path, Tree::Checkout);
            }
        }
    }
    package.add_main_modules(&templates);
    sha256_hex(Vec::from_iter(package.parts).join("\n"))
}

fn strings(json: &Value) -> Vec<&str> {
    match json {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

#[derive(Default)]
struct Package {
    /// The digest of each lone file and each tree.
    parts: BTreeSet<String>,
    seen: HashSet<PathBuf>,
    /// The runner's `PATH`.
    path: Vec<PathBuf>,
    /// The folders in which Python finds modules.
    modules: Vec<PathBuf>,
    /// The modules that have been looked for, each with the script's folder.
    imported: HashSet<(PathBuf, String)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Tree {
    /// Every file is the package's.
    Installed,
    /// Logs, baselines and reports come and go in it, so only code counts.
    Checkout,
}

impl Package {
    fn add_file(&mut self, file: &Path) {
        let Ok(file) = file.canonicalize() else { return };
        if !self.seen.insert(file.clone()) || self.add_npm_package_of(&file) {
            return;
        }
        let Some(mut script) = script(&file) else {
            self.parts.insert(digest(&file));
            return;
        };
        let named = named_files(&script, &file);
        named.iter().for_each(|(_, path)| self.note_interpreter(path));
        self.add_imports_of(&file, &script);
        for (word, path) in &named {
            if is_code(path) && !is_of_system(path) && !python::is_interpreter(path) {
                self.add_file(path);
            }
            // An installer writes the interpreter's place into a launcher.
            if Path::new(word) == path {
                script = script.replace(word, word.rsplit('/').next().unwrap_or_default());
            }
        }
        self.parts.insert(sha256_hex(script));
    }

    /// Gives the files that it added.
    fn add_tree(&mut self, root: &Path, tree: Tree) -> Vec<PathBuf> {
        let root = root.canonicalize().unwrap_or_else(|_| root.to_owned());
        // Apart from the files, since a folder can be a package and an argument.
        if !self.seen.insert(root.join(if tree == Tree::Installed { "installed" } else { "code" }))
        {
            return Vec::new();
        }
        let walk = WalkDir::new(&root).sort_by_file_name().into_iter();
        let walk = walk.filter_entry(|entry| entry.depth() == 0 || !is_left_over(entry, tree));
        let files = walk.take(ENTRY_LIMIT).flatten().map(DirEntry::into_path).filter(|file| {
            file.is_file()
                && (tree == Tree::Installed || is_code(file) || file.ends_with("package.json"))
        });
        let files: Vec<PathBuf> = files.collect();
        let line = |file: &PathBuf| {
            format!("{} {:?}\n", digest(file), file.strip_prefix(&root).unwrap_or(file))
        };
        if !files.is_empty() {
            self.parts.insert(sha256_hex(files.iter().map(line).collect::<String>()));
        }
        files
    }
}

/// What runcert cannot read, the runner cannot either.
fn digest(file: &Path) -> String {
    sha256_file(file).unwrap_or_else(|_| "unreadable".to_owned())
}

fn text(file: &Path) -> Option<String> {
    let mut text = String::new();
    input::open(file, SCRIPT_LIMIT).ok()?.read_to_string(&mut text).ok().map(|_| text)
}

fn script(file: &Path) -> Option<String> {
    let is_named_so = has_ending(file, &JAVASCRIPT) || has_ending(file, &OTHER_SCRIPTS);
    text(file).filter(|text| is_named_so || text.starts_with("#!"))
}

/// Each word of a script that names a file: by its whole path, or from the script's folder, as in
/// `"$here/lib.sh"` and `require("./lib")`.
fn named_files(script: &str, file: &Path) -> Vec<(String, PathBuf)> {
    let folder = file.parent().unwrap_or(file);
    let is_in_name = |c: char| c.is_alphanumeric() || "/._-+@".contains(c);
    let words = script.split(|c| !is_in_name(c)).chain(script.split(['"', '\'', '!', '\n']));
    let words: BTreeSet<&str> = words.filter(|word| word.contains(['/', '.'])).collect();
    let mut named = Vec::new();
    for word in words {
        let after_variable = word.split_once('/').map(|(_, rest)| folder.join(rest));
        let places = [folder.join(word)].into_iter().chain(after_variable);
        let mut files = places.flat_map(|place| {
            let whole = file.extension().map(|ending| place.with_added_extension(ending));
            [Some(place), whole].into_iter().flatten()
        });
        named.extend(files.find(|file| file.is_file()).map(|file| (word.to_owned(), file)));
    }
    named
}

fn has_ending(file: &Path, endings: &[&str]) -> bool {
    file.extension().is_some_and(|ending| endings.iter().any(|known| ending == *known))
}

fn is_code(file: &Path) -> bool {
    // Some file systems show every file as executable.
    let is_program = || {
        let mut start = [0; 2];
        file.metadata().is_ok_and(|found| found.permissions().mode() & 0o111 != 0)
            && input::open(file, u64::MAX).and_then(|mut own| own.read_exact(&mut start)).is_ok()
            && [*b"#!", *b"\x7fE"].contains(&start)
    };
    [&JAVASCRIPT[..], &OTHER_SCRIPTS, &COMPILED].iter().any(|endings| has_ending(file, endings))
        || is_program()
}

/// A global npm package lies among the system's files, and is none of them.
fn is_of_system(path: &Path) -> bool {
    let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    SYSTEM.iter().any(|system| real.starts_with(system)) && !npm::is_installed(&real)
}

/// What a run, an interpreter or a tool leaves, and other packages, which count only when used.
fn is_left_over(entry: &DirEntry, tree: Tree) -> bool {
    let name = entry.file_name().to_string_lossy();
    let marks = [SENTINEL, "CACHEDIR.TAG", "pyvenv.cfg"];
    [".git", "__pycache__", "node_modules"].contains(&&*name)
        || tree == Tree::Checkout && name.starts_with('.')
        || entry.file_type().is_dir() && marks.iter().any(|mark| entry.path().join(mark).exists())
}
