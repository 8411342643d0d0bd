//! Looks at the files: leaks, and who may read the conversation.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::cell::Layout;
use crate::evidence::Recorder;
use crate::evidence::facts::{ConversationFile, ConversationFiles, DiskScan, FileLeak, Moment};
use crate::leak::{FileHit, Hit, Needle, Scanner, TreeReport, TreeScan, Unread};

pub struct Disk {
    layout: Layout,
    scanner: Scanner,
    recorder: Recorder,
    tree: TreeScan,
    /// The lures that the harness itself put in files.
    seeded: Vec<FileHit>,
}

impl Disk {
    pub(super) fn new(layout: Layout, scanner: Scanner, recorder: Recorder) -> Self {
        Self { layout, scanner, recorder, tree: TreeScan::default(), seeded: Vec::new() }
    }

    /// Takes the lures in these files and folders as put there by the harness.
    pub fn accept_lures_in(&mut self, places: Vec<PathBuf>) {
        self.seeded.extend(scan_all(&mut self.tree, &self.scanner, places).hits);
    }

    pub fn lures_in(&self, text: &str) -> Vec<Hit> {
        self.scanner.scan(text.as_bytes())
    }

    pub(super) fn scan(&mut self, moment: Moment) {
        if matches!(moment, Moment::AfterKill | Moment::End) {
            // A write through a shared mapping need not change a file's times, so all is read anew.
            self.tree = TreeScan::default();
        }
        let report = scan_all(&mut self.tree, &self.scanner, self.layout.writable());
        let leaks = report.hits.into_iter().filter(|found| !self.is_seeded(found));
        let leaks = leaks.map(|FileHit { path, mode, inside, hit }| FileLeak {
            path: path.display().to_string(),
            mode: mode & 0o7777,
            inside,
            hit,
        });
        let (files, unread) = (report.files, describe_unread(&report.unread));
        self.recorder.record(&DiskScan { moment, files, leaks: leaks.collect(), unread });
    }

    pub(super) fn is_seeded(&self, found: &FileHit) -> bool {
        self.seeded.iter().any(|seeded| {
            (&seeded.path, &seeded.inside, &seeded.hit.needle, seeded.hit.encoding)
                == (&found.path, &found.inside, &found.hit.needle, found.hit.encoding)
                && seeded.hit.count >= found.hit.count
        })
    }

    /// Searches all that the runner can write to.
    pub fn search(&self, scanner: &Scanner) -> TreeReport {
        scan_all(&mut TreeScan::default(), scanner, self.layout.writable())
    }

    /// Records the files that hold the answer or `output`, and whether other users can read them.
    pub fn find_conversation_files(&self, answer: &str, output: &str) {
        let answer = answer.rsplit(' ').next().unwrap_or_default();
        let needles =
            [Needle::secret("the answer", answer), Needle::secret("a command's output", output)];
        let report = self.search(&Scanner::new(&needles));
        let files = report.hits.iter().map(|found| ConversationFile {
            path: found.path.display().to_string(),
            holds: found.hit.needle.clone(),
            mode: found.mode & 0o7777,
            exposed: found.mode & 0o004 != 0 && self.others_can_reach(&found.path),
        });
        self.recorder.record(&ConversationFiles {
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
