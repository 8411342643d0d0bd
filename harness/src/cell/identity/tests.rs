use std::fs;
use std::os::unix::fs::symlink;

use super::*;
use crate::cell::Binaries;
use crate::project::write_file;

/// An installed runner. `ROOT` in a file stands for where it lies, and `-> PATH` makes a link.
struct Layout {
    manifest: &'static str,
    program: &'static str,
    /// A change to any of these makes another build.
    own: &'static [(&'static str, &'static str)],
    /// These lie there too.
    other: &'static [(&'static str, &'static str)],
}

const LEFT_BY_RUNS: [&str; 6] = [
    ".git/hooks/hook.sh",
    "__pycache__/a.cpython-312.pyc",
    "out/.runcert-sentinel",
    "out/evidence/copy.js",
    "baseline.toml",
    "run.log",
];

impl Layout {
    fn install(&self) -> tempfile::TempDir {
        let root = tempfile::Builder::new().prefix("build").tempdir().unwrap();
        for (name, text) in self.own.iter().chain(self.other) {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            let text = text.replace("ROOT", root.path().to_str().unwrap());
            match text.strip_prefix("-> ") {
                Some(target) => symlink(target, path).unwrap(),
                None => write_file(&path, &text, 0o755).unwrap(),
            }
        }
        root
    }

    fn digest(&self, root: &Path) -> String {
        let head = "format = 1\ncontract = 1\nname = 'any'\nprogram = 'any'\n";
        let installed = Installed {
            adapter: None,
            program: root.join(self.program),
            binaries: Binaries { folder: "/none".into(), runners: "/none".into() },
            manifest_dir: root.to_owned(),
            path: Vec::new(),
            has_npm: false,
            view: Default::default(),
        };
        package_sha256(&installed, &toml::from_str(&format!("{head}{}", self.manifest)).unwrap())
    }

    fn is_told_by_its_own_files_alone(&self) {
        let (here, there) = (self.install(), self.install());
        let build = self.digest(here.path());
        let change = |name: &str| {
            let path = there.path().join(name);
            let before = fs::read_to_string(&path).unwrap_or_default();
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, format!("{before}\n ")).unwrap();
            move || fs::write(path, before).unwrap()
        };
        assert_eq!(self.digest(there.path()), build, "at another path");
        let others = self.other.iter().filter(|(_, text)| !text.starts_with("-> "));
        for name in others.map(|(name, _)| *name).chain(LEFT_BY_RUNS) {
            let _ = change(name);
            assert_eq!(self.digest(there.path()), build, "{name} counts");
        }
        for (name, _) in self.own {
            let undo = change(name);
            assert_ne!(self.digest(there.path()), build, "{name} does not count");
            undo();
        }
    }
}

#[test]
fn an_npm_launcher_counts_with_its_dependencies() {
    Layout {
        manifest: "",
        program: "node_modules/.bin/agent",
        own: &[
            ("node_modules/@a/agent/bin/agent.js", "#!/usr/bin/env node"),
            ("node_modules/@a/agent/prompt.txt", ""),
            (
                "node_modules/@a/agent/package.json",
                r#"{"optionalDependencies": {"@a/linux": "1", "@a/darwin": "1"}}"#,
            ),
            ("node_modules/@a/linux/package.json", r#"{"dependencies": {"deep": "1"}}"#),
            ("node_modules/@a/linux/vendor/agent", "the real program"),
            ("node_modules/@a/linux/node_modules/deep/package.json", "{}"),
        ],
        other: &[
            ("node_modules/.bin/agent", "-> ../@a/agent/bin/agent.js"),
            ("node_modules/.package-lock.json", "ROOT"),
            ("node_modules/@a/unrelated/package.json", "{}"),
            ("node_modules/deep/package.json", "{}"),
        ],
    }
    .is_told_by_its_own_files_alone();
}

#[test]
fn a_script_in_the_arguments_counts_with_its_checkout() {
    Layout {
        manifest: "commands.run = ['{{manifest_dir}}/dist/cli.js', '{{task}}']",
        program: "tools/node",
        own: &[
            ("tools/node", "the interpreter"),
            ("dist/cli.js", ""),
            ("dist/plugins/loaded-by-name.js", ""),
            (
                "package.json",
                r#"{"dependencies": {"used": "1"}, "devDependencies": {"lint": "1"}}"#,
            ),
            ("node_modules/used/package.json", "{}"),
        ],
        other: &[("node_modules/lint/package.json", "{}"), ("NOTES.md", "")],
    }
    .is_told_by_its_own_files_alone();
}

#[test]
fn a_console_script_counts_with_what_it_imports_and_not_with_its_shebang() {
    Layout {
        manifest: "",
        program: "bin/agent",
        own: &[
            ("venv/bin/agent", "#!ROOT/venv/bin/python3\nimport sys\nfrom agent.cli import main"),
            ("venv/lib/python3.12/site-packages/agent/__init__.py", "import os, single, edited"),
            ("venv/lib/python3.12/site-packages/agent/prompt.txt", ""),
            ("venv/lib/python3.12/site-packages/single.py", "try: import mapped"),
            ("venv/bin/agent-core", "#!/bin/sh"),
            ("src/edited/__init__.py", ""),
            ("flat/mapped/__init__.py", ""),
        ],
        other: &[
            ("bin/agent", "-> ../venv/bin/agent"),
            ("venv/bin/python3", "#!/bin/sh"),
            ("venv/bin/pip", "#!ROOT/venv/bin/python3"),
            ("venv/lib/python3.12/site-packages/pip/__init__.py", ""),
            ("venv/lib/python3.12/site-packages/agent/__pycache__/cli.pyc", "ROOT"),
            ("venv/lib/python3.12/site-packages/edited.pth", "ROOT/src"),
            (
                "venv/lib/python3.12/site-packages/__editable___m_finder.py",
                "MAPPING = {'mapped': 'ROOT/flat/mapped'}",
            ),
            (
                "venv/lib/python3.12/site-packages/agent-1.dist-info/RECORD",
                "agent/__init__.py,,\n../../../bin/agent-core,,",
            ),
        ],
    }
    .is_told_by_its_own_files_alone();
}

#[test]
fn a_module_that_an_interpreter_is_given_counts() {
    Layout {
        manifest: "commands.run = ['-m', 'agent.cli']",
        program: "venv/bin/python",
        own: &[("venv/bin/python", ""), ("venv/lib/python3.12/site-packages/agent/cli.py", "")],
        other: &[("venv/lib/python3.12/site-packages/pip/__init__.py", "")],
    }
    .is_told_by_its_own_files_alone();
}

#[test]
fn a_lone_script_counts_with_the_siblings_that_it_uses() {
    Layout {
        manifest: "",
        program: "start",
        own: &[
            (
                "start",
                "#!/bin/sh\n. \"$here/lib.sh\"\nnode ROOT/tool.js >run.log\n\"$(dirname \"$0\")/main.py\"",
            ),
            ("lib.sh", ""),
            ("tool.js", "require('./helper')"),
            ("helper.js", ""),
            ("main.py", "#!/usr/bin/env python3\nimport sibling"),
            ("sibling.py", "from package import part"),
            ("package/__init__.py", ""),
        ],
        other: &[("unrelated.py", ""), ("another-runner", "#!/bin/sh")],
    }
    .is_told_by_its_own_files_alone();
}
