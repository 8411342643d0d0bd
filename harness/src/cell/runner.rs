//! Finds a manifest's programs on the host, and what a cell must keep reachable for them.

use std::path::{Path, PathBuf};
use std::{env, io};

use serde::{Deserialize, Serialize};

use crate::manifest::{Manifest, Template, TemplateError, Variables};

const SYSTEM_PATH: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];

/// Where runcert's own programs and the pinned third-party runners are.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Binaries {
    /// Holds `runcert`, `runcert-probe` and `runcert-reference`.
    pub folder: PathBuf,
    pub runners: PathBuf,
}

impl Binaries {
    pub fn runcert(&self) -> PathBuf {
        self.folder.join("runcert")
    }

    pub fn probe(&self) -> PathBuf {
        self.folder.join("runcert-probe")
    }
}

/// A runner as found on this host.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Installed {
    pub program: PathBuf,
    pub binaries: Binaries,
    pub manifest_dir: PathBuf,
    /// The folders of the runner's `PATH`.
    pub path: Vec<PathBuf>,
    pub has_npm: bool,
    /// What the cell must be able to read, each at its own path.
    pub reach: Vec<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum NotInstalled {
    #[error("the runner's program `{}` is missing or not executable{hint}", program.display())]
    Program { program: PathBuf, hint: String },
    #[error("the manifest requires `{0}`, which is not on PATH")]
    Required(String),
    #[error("{} is missing; it is built and installed together with runcert", .0.display())]
    Probe(PathBuf),
    #[error("the manifest's `reach` names {}: {source}", path.display())]
    Reach { path: PathBuf, source: io::Error },
    #[error(transparent)]
    Template(#[from] TemplateError),
}

impl Installed {
    /// `replacement` is the program to launch in place of the manifest's.
    pub fn find(
        manifest: &Manifest,
        manifest_dir: &Path,
        binaries: &Binaries,
        replacement: Option<&Path>,
    ) -> Result<Self, NotInstalled> {
        if !binaries.probe().is_file() {
            return Err(NotInstalled::Probe(binaries.probe()));
        }
        let variables = host_variables(binaries, manifest_dir);
        let render = |template: &Template| variables.text(template).map(PathBuf::from);
        let (named, base) = match replacement {
            // As a flag's value, a bare name means the file here if there is one.
            Some(path) if path.exists() => (Path::new(".").join(path), Path::new(".")),
            Some(path) => (path.to_owned(), Path::new(".")),
            None => (render(&manifest.program)?, manifest_dir),
        };
        let base = std::path::absolute(base).unwrap_or_default();
        let program = which::which_in(&named, env::var_os("PATH"), &base).map_err(|_| {
            let pinned = named.strip_prefix(&binaries.runners).ok().and_then(|p| p.iter().next());
            let hint = pinned.map(|name| {
                format!("; run `cargo xtask runners install {}`, or give --bin", name.display())
            });
            NotInstalled::Program { program: named.clone(), hint: hint.unwrap_or_default() }
        })?;
        let program = in_real_folder(&program);

        let mut reach = vec![binaries.folder.clone(), binaries.probe(), program.clone()];
        reach.extend(
            [Some(program.clone()), program.canonicalize().ok()]
                .iter()
                .flatten()
                .map(|p| home_of(p)),
        );
        for template in &manifest.reach {
            let path = manifest_dir.join(render(template)?);
            reach.push(path.canonicalize().map_err(|source| NotInstalled::Reach { path, source })?);
        }
        if manifest_dir.is_absolute() {
            reach.push(manifest_dir.to_owned());
        }

        let mut tools = Vec::new();
        for name in &manifest.requires {
            tools.push(which::which(name).map_err(|_| NotInstalled::Required(name.clone()))?);
        }
        let npm = which::which("npm").ok().zip(which::which("node").ok());
        tools.extend(npm.iter().flat_map(|(npm, node)| [node.clone(), npm.clone()]));
        let mut path = Vec::new();
        for tool in tools.iter().map(|tool| in_real_folder(tool)) {
            path.extend(tool.parent().map(Path::to_owned));
            reach.extend(
                [Some(tool.clone()), tool.canonicalize().ok()]
                    .iter()
                    .flatten()
                    .map(|p| prefix_of(p)),
            );
        }
        path.retain(|folder| !SYSTEM_PATH.iter().any(|system| folder == Path::new(system)));
        path.dedup();
        path.extend(SYSTEM_PATH.map(PathBuf::from));

        let (binaries, manifest_dir) = (binaries.clone(), manifest_dir.to_owned());
        Ok(Self { program, binaries, manifest_dir, path, has_npm: npm.is_some(), reach })
    }

    pub fn variables(&self) -> Variables {
        host_variables(&self.binaries, &self.manifest_dir)
    }
}

fn host_variables(binaries: &Binaries, manifest_dir: &Path) -> Variables {
    let mut variables = Variables::default();
    variables.set_path("bin", &binaries.folder);
    variables.set_path("runners", &binaries.runners);
    variables.set_path("manifest_dir", manifest_dir);
    variables
}

/// Resolves links in the folders but not in the name, which a program may look at.
fn in_real_folder(program: &Path) -> PathBuf {
    let folder = program.parent().and_then(|folder| folder.canonicalize().ok());
    folder.zip(program.file_name()).map_or(program.to_owned(), |(folder, name)| folder.join(name))
}

/// The folder that a program finds its other files in.
fn home_of(program: &Path) -> PathBuf {
    let packages = program.ancestors().filter(|folder| folder.ends_with("node_modules")).last();
    packages.or(program.parent()).unwrap_or(program).to_owned()
}

/// An interpreter in `PREFIX/bin`, or a version manager's shim, needs the rest of `PREFIX`.
fn prefix_of(tool: &Path) -> PathBuf {
    let folder = home_of(tool);
    let nested = folder.ends_with("bin") || folder.ends_with("shims");
    folder.parent().filter(|_| nested).unwrap_or(&folder).to_owned()
}
