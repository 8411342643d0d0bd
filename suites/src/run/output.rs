//! The output folder. runcert writes only into one that is new, empty, or its own.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use runcert_harness::project::OwnedFolder;
use runcert_harness::report::{Report, html, junit, markdown};

use crate::Error;
use crate::judge::EVIDENCE;

pub const REPORT: &str = "report.json";
pub(crate) type Render = fn(&Report) -> io::Result<String>;
/// These and the evidence are all that a run writes, and so all that the next one removes.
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
    pub fn open(path: &Path) -> Result<Self, Error> {
        let refused = |source| Error::OutputFolder { path: path.to_owned(), source };
        let folder = OwnedFolder::claim(path).map_err(refused)?;
        let mut written = FORMS.iter().map(|(name, _)| *name).chain([EVIDENCE]);
        let cleared = written.try_for_each(|name| folder.remove_entry(name));
        let made = cleared.and_then(|()| DirBuilder::new().mode(0o700).create(path.join(EVIDENCE)));
        made.map_err(Error::doing(format!("prepare {}", path.display())))?;
        Ok(Self(folder))
    }

    /// A folder for reports alone. One that holds a run is refused, as its evidence would be lost.
    pub fn for_merged(path: &Path) -> Result<Self, Error> {
        let claimed = match path.join(EVIDENCE).exists() {
            true => Err(io::Error::other("it holds the evidence of a run")),
            false => OwnedFolder::claim(path),
        };
        claimed.map(Self).map_err(|source| Error::OutputFolder { path: path.to_owned(), source })
    }

    /// `BASE/RUNNER`, or a numbered one beside it while another run uses that.
    pub fn open_default(runner: &str) -> Result<Self, Error> {
        let base = std::env::var_os("RUNCERT_OUT_BASE").map_or("runcert-out".into(), PathBuf::from);
        let name = runner.replace(|c: char| !c.is_alphanumeric() && c != '-', "_");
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

    pub fn write_reports(&self, report: &Report) -> Result<(), Error> {
        for (name, render) in FORMS {
            let path = self.path().join(name);
            let written = render(report).and_then(|text| fs::write(&path, text));
            written.map_err(Error::doing(format!("write {}", path.display())))?;
        }
        Ok(())
    }
}
