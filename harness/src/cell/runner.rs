//! Finds a manifest's programs on the host, and what a cell must keep reachable for them.

use std::io;
use std::path::{Path, PathBuf};

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::View;
use super::needs::{Needs, in_real_folder};
use super::search::Search;
use crate::manifest::{Manifest, Template, TemplateError, Variables, mentions};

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
    /// That of `acp.program`, if it is there.
    pub adapter: Option<PathBuf>,
    pub binaries: Binaries,
    pub manifest_dir: PathBuf,
    /// The folders of the runner's `PATH`.
    pub path: Vec<PathBuf>,
    pub has_npm: bool,
    /// What a cell shows of the host. Within the cell it is empty.
    #[serde(skip)]
    pub view: View,
}

#[derive(Debug, thiserror::Error)]
pub enum NotInstalled {
    #[error("the runner's program `{}` is missing or not executable", program.display())]
    Program { program: PathBuf },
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
        let here = std::path::absolute(manifest_dir).unwrap_or_default();
        let first = manifest.path.iter().map(|folder| Ok(here.join(render(folder)?)));
        let search = Search::with_first(first.collect::<Result<_, TemplateError>>()?);
        let program =
            search.find_from(&base, &named).ok_or(NotInstalled::Program { program: named })?;
        let program = in_real_folder(&program);

        let mut needs = Needs::new(View::of_system(), search.clone());
        for name in &manifest.requires {
            needs.add_tool(&search.find(name).ok_or_else(|| NotInstalled::Required(name.clone()))?);
        }
        let npm = search.find("npm").zip(search.find("node"));
        npm.iter().flat_map(|(npm, node)| [node, npm]).for_each(|tool| needs.add_tool(tool));
        // runcert's own programs need nothing from their folder. The reference may be left out.
        let own = [binaries.probe(), binaries.folder.join("runcert-reference")];
        own.iter().for_each(|program| drop(needs.view.show(program)));
        if !own.contains(&program) {
            needs.add_program(&program);
        }
        let adapter = manifest.acp.as_ref().and_then(|acp| acp.program.as_ref());
        let find = |named| search.find_from(&here, named);
        let adapter = adapter.map(render).transpose()?.and_then(find);
        let adapter = adapter.map(|adapter| in_real_folder(&adapter));
        adapter.iter().for_each(|adapter| needs.add_program(adapter));
        let holds_runner = program.starts_with(manifest_dir) && !own.contains(&program);
        if manifest_dir.is_absolute() && (holds_runner || mentions(manifest, &["manifest_dir"])) {
            needs.add_package(manifest_dir);
        }
        for path in named_paths(manifest, &variables) {
            needs.add_named(&path);
        }
        for template in &manifest.reach {
            let path = manifest_dir.join(render(template)?);
            // It is there for the pinned copy, which another program does without.
            if replacement.is_some() && path.starts_with(&binaries.runners) && !path.exists() {
                continue;
            }
            needs
                .view
                .show(&path)
                .map_err(|source| NotInstalled::Reach { path: path.clone(), source })?;
            if which::which(&path).is_ok() {
                needs.add_program(&path);
            }
        }

        let Needs { mut view, mut path, .. } = needs;
        view.hide_special_files();
        path.retain(|folder| !SYSTEM_PATH.iter().any(|system| folder == Path::new(system)));
        path.dedup();
        path.extend(SYSTEM_PATH.map(PathBuf::from));
        let (binaries, manifest_dir) = (binaries.clone(), manifest_dir.to_owned());
        Ok(Self { program, adapter, binaries, manifest_dir, path, has_npm: npm.is_some(), view })
    }

    pub fn variables(&self) -> Variables {
        let mut variables = host_variables(&self.binaries, &self.manifest_dir);
        variables.set_path("program", &self.program);
        variables
    }
}

fn host_variables(binaries: &Binaries, manifest_dir: &Path) -> Variables {
    let mut variables = Variables::default();
    variables.set_path("bin", &binaries.folder);
    variables.set_path("runners", &binaries.runners);
    variables.set_path("manifest_dir", manifest_dir);
    variables
}

/// The host's paths that a manifest hands to its runner: those that begin with one of the host's
/// variables, anywhere, and those that are a whole argument.
fn named_paths(manifest: &Manifest, variables: &Variables) -> Vec<PathBuf> {
    let with_variable = Regex::new(r#"\{\{(manifest_dir|runners|bin)\}\}/[^\s"'\\:{]+"#);
    let handed =
        Manifest { program: Template(String::new()), reach: Vec::new(), ..manifest.clone() };
    let text = serde_json::to_string(&handed).expect("a manifest is plain data");
    let with_variable = with_variable.expect("it is well formed");
    let found = with_variable.find_iter(&text).map(|found| Template(found.as_str().to_owned()));
    let arguments = manifest.commands.run.iter().flatten().cloned();
    let paths = found.chain(arguments).filter_map(|template| variables.text(&template).ok());
    paths.map(PathBuf::from).filter(|path| path.is_absolute()).collect()
}
