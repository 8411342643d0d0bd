//! A Python script counts with the modules that it imports, and with nothing else of its
//! environment. The standard library is the system's.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::{Package, Tree, has_ending, text};

pub(super) fn is_interpreter(program: &Path) -> bool {
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    name.strip_prefix("python").is_some_and(|rest| rest.chars().all(|c| c == '.' || c.is_numeric()))
}

impl Package {
    /// Links are not followed, since a virtual environment's interpreter is one.
    pub(super) fn note_interpreter(&mut self, program: &Path) {
        if is_interpreter(program) {
            self.note_prefix_of(program);
        }
    }

    /// Adds the folders of modules that belong to `PREFIX/bin/PROGRAM`.
    fn note_prefix_of(&mut self, program: &Path) {
        let Some(prefix) = program.ancestors().nth(2) else { return };
        let libraries = ["local/lib", "lib", "lib64"].map(|folder| prefix.join(folder));
        let versions = libraries.iter().flat_map(|folder| entries(folder, "python", ""));
        for site in versions.flat_map(|version| entries(&version, "", "-packages")) {
            if self.modules.contains(&site) {
                continue;
            }
            // An editable install leaves the place of its checkout in one of these.
            let pointers = [entries(&site, "", ".pth"), entries(&site, "__editable__", ".py")];
            self.modules.push(site.clone());
            for pointer in pointers.concat() {
                let text = text(&pointer).unwrap_or_default();
                self.modules.extend(match has_ending(&pointer, &["pth"]) {
                    true => text.lines().map(|line| site.join(line)).collect(),
                    false => mapped_folders(&text),
                });
            }
        }
    }

    pub(super) fn add_imports_of(&mut self, file: &Path, script: &str) {
        // pip starts a launcher whose interpreter has a long path as a shell script.
        let mut start = script.lines().take(2).filter(|line| line.starts_with(['#', '\'']));
        if has_ending(file, &["py"]) || start.any(|line| line.contains("python")) {
            if script.starts_with("#!") {
                self.note_prefix_of(file);
                self.note_interpreter_on_path(script.lines().next().unwrap_or_default());
            }
            let folder = file.parent().unwrap_or(file);
            self.add_modules(folder, imports(script));
        }
        self.add_main_modules(&script.split_whitespace().collect::<Vec<_>>());
    }

    /// For `#!/usr/bin/env python3`.
    fn note_interpreter_on_path(&mut self, shebang: &str) {
        let name = shebang.split_whitespace().skip(1).find(|word| is_interpreter(Path::new(word)));
        let mut places = self.path.iter().filter_map(|folder| Some(folder.join(name?)));
        if let Some(interpreter) = places.find(|place| place.is_file()) {
            self.note_interpreter(&interpreter);
        }
    }

    /// The module after each `-m` in a command line.
    pub(super) fn add_main_modules(&mut self, words: &[&str]) {
        let names = words.windows(2).filter(|pair| pair[0] == "-m").map(|pair| top_level(pair[1]));
        self.add_modules(Path::new("/nonexistent"), names.collect());
    }

    /// `first` is searched before the folders that all scripts share.
    fn add_modules(&mut self, first: &Path, names: BTreeSet<String>) {
        let mut pending = Vec::from_iter(names);
        while let Some(name) = pending.pop() {
            if name.is_empty() || !self.imported.insert((first.to_owned(), name.clone())) {
                continue;
            }
            let folders = [first].into_iter().chain(self.modules.iter().map(PathBuf::as_path));
            let found: Vec<PathBuf> = folders.flat_map(|folder| module_in(folder, &name)).collect();
            // A folder without `__init__.py` is only a part of a module, and the search goes on.
            let whole = found.iter().position(|one| one.is_file() || is_package(one));
            for module in &found[..whole.map_or(found.len(), |at| at + 1)] {
                let is_installed = module.parent().is_some_and(is_site);
                if module.is_file() {
                    self.add_file(module);
                } else {
                    let tree = match is_installed || is_package(module) {
                        true => Tree::Installed,
                        false => Tree::Checkout,
                    };
                    let files = self.add_tree(module, tree);
                    let sources = files.iter().filter(|file| has_ending(file, &["py"]));
                    pending.extend(sources.filter_map(|file| text(file)).flat_map(|s| imports(&s)));
                }
                if let Some(site) = module.parent().filter(|_| is_installed) {
                    self.add_programs_installed_with(site, &name);
                }
            }
        }
    }

    /// A wheel may put its real program in `bin`, where its module finds it.
    fn add_programs_installed_with(&mut self, site: &Path, module: &str) {
        for distribution in entries(site, "", ".dist-info") {
            let record = text(&distribution.join("RECORD")).unwrap_or_default();
            let files = || record.lines().filter_map(|line| line.split(',').next());
            if files().any(|file| file.split(['/', '.']).next() == Some(module)) {
                let programs = files().filter(|file| file.starts_with("../"));
                let programs = programs.map(|file| site.join(file));
                programs.filter(|file| super::is_code(file)).for_each(|file| self.add_file(&file));
            }
        }
    }
}

fn is_site(folder: &Path) -> bool {
    folder.ends_with("site-packages") || folder.ends_with("dist-packages")
}

fn is_package(folder: &Path) -> bool {
    folder.join("__init__.py").is_file()
}

/// In the order of Python's own search.
fn module_in(folder: &Path, name: &str) -> Vec<PathBuf> {
    let (package, source) = (folder.join(name), folder.join(format!("{name}.py")));
    if is_package(&package) {
        return vec![package];
    }
    let files = entries(folder, &format!("{name}."), ".so").into_iter().chain([source]);
    files.filter(|file| file.is_file()).chain(package.is_dir().then_some(package)).collect()
}

fn entries(folder: &Path, start: &str, end: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let fitting = entries.filter(|entry| {
        entry
            .file_name()
            .to_str()
            .is_some_and(|name| name.starts_with(start) && name.ends_with(end))
    });
    Vec::from_iter(fitting.map(|entry| entry.path()).collect::<BTreeSet<_>>())
}

/// The folders that hold the modules of setuptools' `MAPPING = {'name': '/path/name'}`.
fn mapped_folders(finder: &str) -> Vec<PathBuf> {
    let mapping = finder.lines().filter(|line| line.starts_with("MAPPING"));
    let paths = mapping.flat_map(|line| line.split(['\'', '"'])).filter(|one| one.starts_with('/'));
    paths.filter_map(|path| Path::new(path).parent().map(Path::to_owned)).collect()
}

/// The top-level modules that a source imports. A relative import gives an empty name.
fn imports(source: &str) -> BTreeSet<String> {
    let lines = source.lines().filter(|line| line.contains("import"));
    let mut names = BTreeSet::new();
    for statement in lines.flat_map(|line| line.split([';', ':'])).map(str::trim_start) {
        if let Some(modules) = statement.strip_prefix("import ") {
            names.extend(modules.split(',').map(top_level));
        }
        names.extend(statement.strip_prefix("from ").map(top_level));
    }
    names
}

fn top_level(module: &str) -> String {
    module.trim_start().chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect()
}
