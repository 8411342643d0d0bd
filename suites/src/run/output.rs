//! The output folder. runcert writes only into one that is new, empty, or its own.

use std::fs::{self, DirBuilder};
use std::io;
use std::io::ErrorKind::{QuotaExceeded, StorageFull};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use runcert_harness::project::OwnedFolder;
use runcert_harness::report::{Report, html, junit, markdown};

use crate::Error;
use crate::judge::{EVIDENCE, RunRecord};

pub const REPORT: &str = "report.json";
/// Holds the last whole run until the next one is whole. The dot keeps it from most wildcards.
pub(crate) const EARLIER: &str = ".earlier-run";
/// Holds the reports while they are written.
const DRAFTS: &str = ".draft-reports";
pub(crate) type Render = fn(&Report) -> io::Result<String>;
/// These and the evidence are all that a run writes, and so all that the next one replaces.
pub(crate) const FORMS: [(&str, Render); 4] = [
    (REPORT, |report| Ok(serde_json::to_string_pretty(report)? + "\n")),
    ("junit.xml", |report| junit(report).map_err(io::Error::other)),
    ("summary.md", |report| Ok(markdown(report))),
    ("report.html", |report| html(report).map_err(io::Error::other)),
];
/// How many runs at once can share a default name.
const DEFAULT_FOLDERS: u32 = 64;

pub struct Output(OwnedFolder);

impl Output {
    /// Begins a run. From here on, nothing at the top of the folder is an earlier run's.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let output = Self::claim(path)?;
        let made = DirBuilder::new().mode(0o700).create(path.join(EVIDENCE));
        made.map_err(Error::doing(format!("prepare {}", path.display())))?;
        Ok(output)
    }

    /// A folder for reports alone. One that holds a run is refused, as its evidence would be lost.
    pub fn for_merged(path: &Path) -> Result<Self, Error> {
        if evidence_in(path).next().is_some() {
            let source = io::Error::other("it holds the evidence of a run");
            return Err(Error::OutputFolder { path: path.to_owned(), source });
        }
        Self::claim(path)
    }

    fn claim(path: &Path) -> Result<Self, Error> {
        let refused = |source: io::Error| match source.kind() {
            StorageFull | QuotaExceeded => {
                Error::doing(format!("prepare {}", path.display()))(source)
            }
            _ => Error::OutputFolder { path: path.to_owned(), source },
        };
        let output = Self(OwnedFolder::claim(path).map_err(refused)?);
        let what = format!("set the earlier run in {} aside", path.display());
        output.make_way().map_err(Error::doing(what))?;
        Ok(output)
    }

    /// After each step, the last whole run is whole at the top or in [`EARLIER`].
    fn make_way(&self) -> io::Result<()> {
        let (top, earlier) = (self.path(), self.path().join(EARLIER));
        let was_whole = || RunRecord::read(top).is_ok_and(|run| run.interrupted.is_none());
        if top.join(REPORT).exists() && (!earlier.join(EVIDENCE).exists() || was_whole()) {
            self.0.remove_entry(EARLIER)?;
            fs::create_dir(&earlier)?;
            for (name, _) in FORMS.iter().filter(|(name, _)| top.join(name).is_file()) {
                let (from, to) = (top.join(name), earlier.join(name));
                // A link takes no room, but not every file system has them.
                fs::hard_link(&from, &to).or_else(|_| fs::copy(&from, &to).map(drop))?;
            }
            if top.join(EVIDENCE).exists() {
                fs::rename(top.join(EVIDENCE), earlier.join(EVIDENCE))?;
            }
        }
        // `report.json` goes last of the forms, so that no stale one is left without it.
        let mut written = FORMS.iter().rev().map(|(name, _)| *name).chain([DRAFTS, EVIDENCE]);
        written.try_for_each(|name| self.0.remove_entry(name))
    }

    /// `BASE/RUNNER`, or a numbered one beside it while another run uses that.
    pub fn open_default(runner: &str) -> Result<Self, Error> {
        let base = std::env::var_os("RUNCERT_OUT_BASE").map_or("runcert-out".into(), PathBuf::from);
        let kept = if runner.find('@').is_some_and(|at| at > 0) { "-@." } else { "-" };
        let name = runner.replace(|c: char| !c.is_alphanumeric() && !kept.contains(c), "_");
        let numbered = (2..=DEFAULT_FOLDERS).map(|number| format!("{name}-{number}"));
        for name in [name.clone()].into_iter().chain(numbered) {
            match Self::open(&base.join(name)) {
                Err(Error::OutputFolder { source, .. })
                    if source.kind() == io::ErrorKind::ResourceBusy => {}
                opened => return opened,
            }
        }
        Err(Error::Usage(format!(
            "every default folder in {} is in use; give --out",
            base.display()
        )))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// No report appears before all are written, and `report.json`, which ends the run, comes last.
    pub fn write_reports(&self, report: &Report) -> Result<(), Error> {
        let (top, drafts) = (self.path(), self.path().join(DRAFTS));
        let writing = |name| Error::doing(format!("write {}", top.join(name).display()));
        fs::create_dir(&drafts).map_err(writing(REPORT))?;
        for (name, render) in FORMS {
            let written = render(report).and_then(|text| fs::write(drafts.join(name), text));
            written.map_err(writing(name))?;
        }
        for (name, _) in FORMS.into_iter().rev() {
            fs::rename(drafts.join(name), top.join(name)).map_err(writing(name))?;
        }
        let mut spent = [DRAFTS].into_iter().chain(report.interrupted.is_none().then_some(EARLIER));
        let cleared = spent.try_for_each(|name| self.0.remove_entry(name));
        cleared.map_err(Error::doing(format!("remove the earlier run in {}", top.display())))
    }
}

/// The private parts of an output folder.
pub(super) fn evidence_in(out: &Path) -> impl Iterator<Item = PathBuf> {
    [out.join(EVIDENCE), out.join(EARLIER).join(EVIDENCE)].into_iter().filter(|path| path.exists())
}

/// Says so if a run began in `out` and wrote no report, and where the one before it is.
pub(crate) fn unfinished(out: &Path) -> Option<String> {
    let earlier = out.join(EARLIER);
    let began = out.join(EVIDENCE).is_dir() || earlier.is_dir();
    let mut problem = "it is missing, as the run has not finished".to_owned();
    if earlier.join(REPORT).exists() {
        problem += &format!("; the run before it is in {}", earlier.display());
    }
    (began && !out.join(REPORT).exists()).then_some(problem)
}
