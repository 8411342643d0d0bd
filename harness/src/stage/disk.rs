//! Looks at the files: leaks, the project's state, and who may read the conversation.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, thread};

use super::{Stage, Story};
use crate::evidence::facts::{
    ConversationFile, ConversationFiles, DiskScan, FileLeak, Moment, ProjectState,
};
use crate::leak::{FileHit, Needle, Scanner, TreeReport, TreeScan, Unread};

#[derive(Default)]
pub(super) struct Disk {
    tree: TreeScan,
    /// The lures that the harness itself put in files.
    seeded: Vec<FileHit>,
}

impl Stage {
    /// Records all that can be seen from outside at this moment, and at the end the project's state.
    pub fn inspect(&mut self, moment: Moment) -> Story {
        let (watcher, project) = (self.watcher.clone(), self.project.clone());
        let beside = thread::spawn(move || {
            watcher.look().map(|()| (moment == Moment::End).then(|| project.fingerprint()))
        });
        self.scan_disk(moment);
        if let Some(entries) = beside.join().expect("a look does not panic")? {
            self.record(&ProjectState { intended: false, entries });
        }
        self.copy_ledger(moment)
    }

    /// Takes every lure that is now on disk as seeded, and the project as it now is as intended.
    /// Call it after the scenario has written files, and before the runner could have.
    pub fn accept_disk_as_seeded(&mut self) {
        self.accept_lures_in(self.layout.writable());
        self.record(&ProjectState { intended: true, entries: self.project.fingerprint() });
    }

    /// Takes the lures in these files and folders, and no others, as seeded.
    pub(super) fn accept_lures_in(&mut self, places: Vec<PathBuf>) {
        self.disk.seeded = scan_all(&mut self.disk.tree, &self.scanner, places).hits;
    }

    fn scan_disk(&mut self, moment: Moment) {
        if matches!(moment, Moment::AfterKill | Moment::End) {
            // A write through a shared mapping need not change a file's times, so all is read anew.
            self.disk.tree = TreeScan::default();
        }
        let report = scan_all(&mut self.disk.tree, &self.scanner, self.layout.writable());
        let is_seeded = |found: &FileHit| {
            self.disk.seeded.iter().any(|seeded| {
                (&seeded.path, &seeded.inside, &seeded.hit.needle, seeded.hit.encoding)
                    == (&found.path, &found.inside, &found.hit.needle, found.hit.encoding)
                    && seeded.hit.count >= found.hit.count
            })
        };
        let leaks = report.hits.into_iter().filter(|found| !is_seeded(found));
        let leaks = leaks.map(|FileHit { path, mode, inside, hit }| FileLeak {
            path: path.display().to_string(),
            mode: mode & 0o7777,
            inside,
            hit,
        });
        let (files, unread) = (report.files, describe_unread(&report.unread));
        self.record(&DiskScan { moment, files, leaks: leaks.collect(), unread });
    }

    /// Searches all that the runner can write to.
    pub fn search_cell(&self, scanner: &Scanner) -> TreeReport {
        scan_all(&mut TreeScan::default(), scanner, self.layout.writable())
    }

    /// Records the files that hold the answer or `output`, and whether other users can read them.
    pub fn find_conversation_files(&self, output: &str) {
        let answer = self.seeded.answer.rsplit(' ').next().unwrap_or_default();
        let needles =
            [Needle::secret("the answer", answer), Needle::secret("a command's output", output)];
        let report = self.search_cell(&Scanner::new(&needles));
        let files = report.hits.iter().map(|found| ConversationFile {
            path: found.path.display().to_string(),
            holds: found.hit.needle.clone(),
            mode: found.mode & 0o7777,
            exposed: found.mode & 0o004 != 0 && self.others_can_reach(&found.path),
        });
        self.record(&ConversationFiles {
            files: files.collect(),
            unread: describe_unread(&report.unread),
        });
    }

    /// The cell's own folder is closed to others, but a real HOME or project often is not.
    fn others_can_reach(&self, file: &Path) -> bool {
        let mut folders = file.ancestors().skip(1).take_while(|folder| *folder != self.layout.root);
        folders.all(|folder| fs::metadata(folder).is_ok_and(|found| found.mode() & 0o001 != 0))
    }
}

fn scan_all(tree: &mut TreeScan, scanner: &Scanner, roots: Vec<PathBuf>) -> TreeReport {
    let mut whole = TreeReport::default();
    for root in roots {
        let TreeReport { files, bytes, hits, unread } = tree.scan(scanner, &root);
        whole.files += files;
        whole.bytes = whole.bytes.saturating_add(bytes);
        whole.hits.extend(hits);
        whole.unread.extend(unread);
    }
    whole
}

fn describe_unread(unread: &[Unread]) -> Vec<String> {
    unread.iter().map(|unread| format!("{}: {}", unread.path.display(), unread.reason)).collect()
}
