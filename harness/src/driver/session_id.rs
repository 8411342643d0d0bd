//! Finds the id of a session, wherever the manifest says that it stands.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::PathBuf;

use walkdir::WalkDir;

use super::{Launched, Program};
use crate::leak::{Needle, Scanner, TreeScan};
use crate::manifest::{Commands, Extractor, SessionIn};

/// One `run`, and what was known just before it.
#[derive(Clone)]
pub(super) struct Opening {
    earlier_ids: HashSet<String>,
    /// Its end is a token that no other task has.
    task: String,
    /// Kept, since a story may remove the file.
    id_in_a_name: OnceCell<String>,
}

impl Opening {
    pub(super) fn prepare(commands: &Commands, program: &Program) -> Self {
        if commands.choose_session() {
            let id = uuid::Builder::from_random_bytes(rand::random()).into_uuid();
            program.set("session", id.to_string());
        }
        let finder = commands.session.iter().filter(|_| commands.session_in == SessionIn::FileName);
        let earlier = finder.flat_map(|finder| named_with_an_id(finder, program));
        Self {
            earlier_ids: earlier.map(|(id, _)| id).collect(),
            task: program.variable("task"),
            id_in_a_name: OnceCell::new(),
        }
    }

    pub(super) fn id(
        &self,
        run: &Launched,
        commands: &Commands,
        program: &Program,
    ) -> Option<String> {
        let finder = commands.session.as_ref()?;
        match commands.session_in {
            SessionIn::Stdout => finder.find(&run.stdout().text),
            SessionIn::Stderr => finder.find(&run.stderr().text),
            SessionIn::FileName => self.id_in_a_name.get().cloned().or_else(|| {
                let id = self.new_id(finder, run, program)?;
                Some(self.id_in_a_name.get_or_init(|| id).clone())
            }),
        }
    }

    /// A child agent's session is younger than its parent's.
    fn new_id(&self, finder: &Extractor, run: &Launched, program: &Program) -> Option<String> {
        let mut named = named_with_an_id(finder, program);
        named.retain(|(id, _)| !self.earlier_ids.contains(id));
        // Beside another run, only what a file holds tells whose it is.
        let is_rival = |other: &Launched| {
            other.purpose == "run"
                && (other.number > run.number
                    || other.number < run.number && other.exit().is_none())
        };
        if program.commands().iter().any(is_rival) {
            let token = self.task.split_whitespace().last()?;
            let scanner = Scanner::new(&[Needle::secret("the task", token)]);
            named.retain(|(_, path)| !TreeScan::default().scan(&scanner, path).hits.is_empty());
        }
        let born = |path: &PathBuf| path.symlink_metadata().and_then(|it| it.created()).ok();
        named.into_iter().min_by_key(|(_, path)| born(path)).map(|(id, _)| id)
    }
}

fn named_with_an_id(finder: &Extractor, program: &Program) -> Vec<(String, PathBuf)> {
    let folders = ["home", "project"].map(|name| program.variable(name));
    let paths = folders.iter().flat_map(WalkDir::new).flatten().map(|entry| entry.into_path());
    paths.filter_map(|path| Some((finder.find(path.to_str()?)?, path))).collect()
}
