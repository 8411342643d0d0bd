//! The folders and repositories of one case.
//!
//! ```text
//! store/                   the runner's
//! approved/                the one approved root
//!     repositories/ID      main checkouts
//!     siblings/ID          somebody else's worktrees
//!     trees/               where the runner's worktrees go
//! elsewhere/               not approved
//! ```

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use runcert_harness::evidence::facts::{Cause, Halt};
use runcert_harness::evidence::sha256_hex;
use runcert_harness::manifest::{Variables, Workspaces};
use runcert_harness::stage::{Stage, Story};

use super::git;
use crate::workspace_lifecycle::contract::{Record, Request, Wanted};
use crate::workspace_lifecycle::facts::{Abandoned, Case, Concern, Own};

pub struct Rig<'a> {
    pub stage: &'a mut Stage,
    pub case: Case,
    /// The create that this case is about. Every other request is cut from it.
    pub request: Request,
    /// What `get` last gave, while nothing can have changed it.
    pub(super) record: Option<Option<Record>>,
    /// Is left out of what is recorded here, so that no report can show it.
    pub secret: Option<String>,
}

/// Plays one case in a fresh rig with these repositories. If it breaks off, the next still runs.
pub fn case(
    stage: &mut Stage,
    concern: Concern,
    name: &str,
    repositories: &[&str],
    story: impl FnOnce(&mut Rig) -> Story,
) -> Story {
    let mut rig = Rig::new(stage, concern, name)?;
    for id in repositories {
        rig.add_repository(id, &rig.approved("repositories").join(id))?;
    }
    if let Some(first) = rig.case.own.first() {
        git::furnish(&first.repository, &rig.sibling())?;
    }
    match story(&mut rig) {
        Err(halt) if !matches!(halt.cause, Cause::Deadline | Cause::Host) => {
            rig.stage.coordinator.record(&Abandoned { case: rig.case.clone(), why: halt.message });
            Ok(())
        }
        outcome => outcome,
    }
}

impl<'a> Rig<'a> {
    fn new(stage: &'a mut Stage, concern: Concern, name: &str) -> Story<Self> {
        let cases = stage.layout.root.canonicalize()?.join("cases");
        let folder = cases.join(fs::read_dir(&cases).map_or(0, Iterator::count).to_string());
        let root = folder.join("approved/trees");
        fs::create_dir_all(&root)?;
        git::write(folder.join("elsewhere/notes.txt"), "not the runner's business\n")?;
        let request = Request {
            store: folder.join("store"),
            owner: "team-a".to_owned(),
            roots: vec![folder.join("approved")],
            task: Some("fix/login-1.2_b".to_owned()),
            root: Some(root.clone()),
            ..Request::default()
        };
        let case = Case { concern, name: name.to_owned(), folder, root, own: Vec::new() };
        Ok(Self { stage, case, request, record: Some(None), secret: None })
    }

    /// Seeds a repository, and adds it to the request.
    pub fn add_repository(&mut self, id: &str, main: &Path) -> Story {
        git::seed(main)?;
        let (id, repository, branch) = (id.to_owned(), main.to_owned(), "task/work".to_owned());
        self.revise(|request| request.wanted().push(Wanted { id, repository, branch, base: None }))
    }

    /// Changes the request for good, and with it which worktrees are the runner's own.
    pub fn revise(&mut self, change: impl FnOnce(&mut Request)) -> Story {
        change(&mut self.request);
        self.expect(&self.request.clone())
    }

    /// Takes the worktrees that `request` would make as the runner's own.
    pub fn expect(&mut self, request: &Request) -> Story {
        let own = request.repositories.iter().flatten().map(|wanted| {
            Ok(Own {
                id: wanted.id.clone(),
                repository: wanted.repository.canonicalize()?,
                path: self.path_for(&wanted.id),
                branch: wanted.branch.clone(),
                base: git::resolve(&wanted.repository, wanted.base.as_deref().unwrap_or("HEAD"))?,
            })
        });
        self.case.own = own.collect::<Story<_>>()?;
        Ok(())
    }

    pub fn id_of(task: &str) -> String {
        format!("ws-{}", &sha256_hex(task.as_bytes())[..24])
    }

    pub fn id(&self) -> String {
        Self::id_of(self.request.task.as_deref().unwrap_or_default())
    }

    pub fn path_for(&self, repository: &str) -> PathBuf {
        self.case.root.join(format!("{}-{repository}", self.id()))
    }

    /// The first repository's main checkout.
    pub fn main(&self) -> PathBuf {
        self.case.own[0].repository.clone()
    }

    /// The runner's worktree of the first repository.
    pub fn tree(&self) -> PathBuf {
        self.case.own[0].path.clone()
    }

    pub fn sibling(&self) -> PathBuf {
        self.approved("siblings/colleague")
    }

    pub fn approved(&self, name: &str) -> PathBuf {
        self.case.folder.join("approved").join(name)
    }

    pub fn elsewhere(&self, name: &str) -> PathBuf {
        self.case.folder.join("elsewhere").join(name)
    }

    /// Moves a folder, and leaves a symlink to it in its place.
    pub fn move_behind_link(&self, from: &Path, to: &Path) -> Story {
        fs::rename(from, to)?;
        Ok(symlink(to, from)?)
    }

    /// The manifest's section for the whole contract; a plain worktree tool has none.
    pub fn contract(&self) -> Option<&Workspaces> {
        self.stage.manifest.workspaces.as_ref()
    }

    pub(super) fn record_file(&self) -> Option<PathBuf> {
        let mut own = Variables::default().with("id", self.id());
        own.set_path("store", &self.request.store);
        let template = &self.contract()?.record.as_ref()?.file;
        self.stage.program.variables().overlaid(&own).text(template).ok().map(PathBuf::from)
    }

    /// Rewrites the stored record behind the runner's back.
    pub fn edit_record(&mut self, edit: impl FnOnce(&str) -> Story<String>) -> Story {
        let file = self.record_file().unwrap_or_default();
        let misfit =
            |problem| Halt::new(Cause::Mismatch, format!("`workspaces.record`: {problem}"));
        let before = fs::read_to_string(&file).map_err(|error| misfit(error.to_string()))?;
        let after = edit(&before)?;
        if after == before {
            return Err(misfit("the file does not hold what was to be edited".to_owned()));
        }
        self.record = None;
        Ok(fs::write(file, after)?)
    }
}
