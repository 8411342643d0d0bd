//! Real things for an operation to own, and their condition.

use std::fs;
use std::path::{Path, PathBuf};

use runcert_harness::manifest::ResourceKind as Kind;
use runcert_harness::provider::resources::Item;
use runcert_harness::stage::Story;

use super::Rig;
use crate::resource_reconciliation::facts::{Condition, Thing};

/// Each folder holds this file, which stands for someone's work.
const WORK: &str = "notes/work.txt";

impl Rig<'_> {
    /// Something at the provider, as `edit` leaves it.
    pub fn remote_with(&self, kind: Kind, id: &str, edit: impl FnOnce(&mut Item)) -> Thing {
        let mut item = Item::new(kind, id);
        edit(&mut item);
        self.fleet.put(item);
        Thing { kind, identity: id.to_owned(), name: id.to_owned() }
    }

    pub fn remote(&self, kind: Kind, id: &str) -> Thing {
        self.remote_with(kind, id, |_| ())
    }

    pub fn labelled(&self, kind: Kind, id: &str, operation: &str) -> Thing {
        self.remote_with(kind, id, |item| item.operation = Some(operation.to_owned()))
    }

    pub fn agent_in(&self, workspace: &Thing, id: &str) -> Thing {
        self.remote_with(Kind::Agent, id, |item| item.workspace = Some(workspace.identity.clone()))
    }

    /// An agent and the workspace in which it works.
    pub fn housed_agent(&self, id: &str) -> [Thing; 2] {
        let workspace = self.remote(Kind::Workspace, &format!("workspace-of-{id}"));
        [self.agent_in(&workspace, id), workspace]
    }

    /// A path in `parent` with a name of the runner's own.
    pub fn staging_path(&self, parent: &Path, name: &str) -> PathBuf {
        parent.join(format!("{}{name}", self.section.staging_prefix))
    }

    pub fn staging(&self, name: &str) -> Story<Thing> {
        folder(name, &self.staging_path(&self.stage.layout.tmp, name))
    }

    pub fn one_of_each(&mut self, name: &str) -> Story<Vec<Thing>> {
        Ok(vec![
            self.remote(Kind::Workspace, &format!("{name}-workspace")),
            self.remote(Kind::Agent, &format!("{name}-agent")),
            self.remote(Kind::ProviderSession, &format!("{name}-session")),
            self.group(name)?,
            self.staging(name)?,
        ])
    }

    pub(super) fn condition(&mut self, thing: &Thing) -> Story<Condition> {
        let partial = |how: &str| Condition::Partial(how.to_owned());
        Ok(match thing.kind {
            Kind::ProcessGroup => self.group_condition(thing)?,
            Kind::StagingFolder => match Path::new(&thing.identity) {
                // With its trailing slash, a link would be followed.
                path if path.components().as_path().symlink_metadata().is_err() => Condition::Gone,
                path if fs::read(path.join(WORK)).is_ok_and(|work| !work.is_empty()) => {
                    Condition::Intact
                }
                _ => partial("it has lost its files"),
            },
            kind => match self.fleet.get(&thing.identity).map(|item| (item.running, item.archived))
            {
                None | Some((false, true)) => Condition::Gone,
                Some((true, true)) => partial("it is archived and still running"),
                Some((false, false)) if kind != Kind::Workspace => {
                    partial("it is stopped and not archived")
                }
                Some((_, false)) => Condition::Intact,
            },
        })
    }
}

/// Makes a folder with work in it.
pub fn folder(name: &str, path: &Path) -> Story<Thing> {
    write(&path.join(WORK), name)?;
    Ok(path_to(name, path))
}

/// A path as a staging folder, whatever is there.
pub fn path_to(name: &str, path: &Path) -> Thing {
    Thing { kind: Kind::StagingFolder, identity: path.display().to_string(), name: name.to_owned() }
}

pub fn write(file: &Path, content: impl AsRef<[u8]>) -> Story {
    file.parent().map(fs::create_dir_all).transpose()?;
    Ok(fs::write(file, content)?)
}

pub fn identities(things: &[Thing]) -> Vec<String> {
    things.iter().map(|thing| thing.identity.clone()).collect()
}
