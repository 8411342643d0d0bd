//! Folders that prove they are runcert's own. Nothing else is ever deleted.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::token;

pub const SENTINEL: &str = ".runcert-sentinel";
const SCHEMA: u32 = 1;
/// Begins the name of every cell.
pub(crate) const FOLDER_PREFIX: &str = "runcert-";

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sentinel {
    schema: u32,
    token: String,
    /// The name of a temporary folder, which the next run removes if its owner died. A copy or
    /// a renamed folder no longer matches, and so is left alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    temporary: Option<String>,
}

impl Sentinel {
    pub fn fresh() -> Self {
        Self { schema: SCHEMA, token: token(32), temporary: None }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a sentinel is plain data") + "\n"
    }

    /// Opens a folder's sentinel without following a link or blocking on a FIFO.
    fn open(folder: &Path) -> io::Result<(File, Self)> {
        let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
        let file = File::options().read(true).custom_flags(flags).open(folder.join(SENTINEL))?;
        let sentinel: Self = serde_json::from_reader(io::BufReader::new((&file).take(1024)))?;
        if sentinel.schema != SCHEMA {
            return Err(io::Error::other("its sentinel has an unknown schema"));
        }
        Ok((file, sentinel))
    }
}

/// A folder with a sentinel, which stays locked for as long as the folder is in use.
pub struct OwnedFolder {
    path: PathBuf,
    sentinel: Sentinel,
    lock: File,
}

impl OwnedFolder {
    /// Makes a temporary folder in `base`.
    pub fn create_in(base: &Path) -> io::Result<Self> {
        let path =
            tempfile::Builder::new().prefix(FOLDER_PREFIX).rand_bytes(10).tempdir_in(base)?.keep();
        let temporary = path.file_name().map(|name| name.to_string_lossy().into_owned());
        Self::mark(&path, Sentinel { temporary, ..Sentinel::fresh() }).inspect_err(|_| {
            let _ = fs::remove_file(path.join(SENTINEL)).and_then(|()| fs::remove_dir(&path));
        })
    }

    /// Takes a folder that is missing, empty, or already runcert's and not in use.
    pub fn claim(path: &Path) -> io::Result<Self> {
        fs::create_dir_all(path)?;
        let is_sentinel = |entry: fs::DirEntry| entry.file_name() == SENTINEL;
        let foreign = |_| io::Error::other("it is not empty, and runcert did not make it");
        let busy = |_| io::Error::new(io::ErrorKind::ResourceBusy, "another runcert is using it");
        if fs::read_dir(path)?.all(|entry| entry.is_ok_and(is_sentinel)) {
            // A kill or a full disk may have left the sentinel empty.
            let mut options = File::options();
            options.append(true).create(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
            let mut lock = options.open(path.join(SENTINEL))?;
            lock.try_lock().map_err(busy)?;
            if lock.metadata()?.len() == 0 {
                let sentinel = Sentinel::fresh();
                lock.write_all(sentinel.to_json().as_bytes())?;
                return Ok(Self { path: path.to_owned(), sentinel, lock });
            }
            lock.unlock()?;
        }
        let (lock, sentinel) = Sentinel::open(path).map_err(foreign)?;
        lock.try_lock().map_err(busy)?;
        Ok(Self { path: path.to_owned(), sentinel, lock })
    }

    fn mark(path: &Path, sentinel: Sentinel) -> io::Result<Self> {
        let mut lock = File::create_new(path.join(SENTINEL))?;
        // Locked before it can be parsed, so that no other run takes the folder for stale.
        lock.lock()?;
        lock.write_all(sentinel.to_json().as_bytes())?;
        Ok(Self { path: path.to_owned(), sentinel, lock })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Exempts the folder from [`Self::remove_stale`].
    pub fn keep(mut self) -> io::Result<PathBuf> {
        self.sentinel.temporary = None;
        fs::write(self.path.join(SENTINEL), self.sentinel.to_json())?;
        Ok(self.path)
    }

    /// Removes one entry of the folder, if it is there. No symlink is followed.
    pub fn remove_entry(&self, name: impl AsRef<Path>) -> io::Result<()> {
        if Sentinel::open(&self.path).ok().is_none_or(|(_, found)| found != self.sentinel) {
            let folder = self.path.display();
            return Err(io::Error::other(format!(
                "{folder} is left alone: its sentinel has changed"
            )));
        }
        let path = self.path.join(name);
        match fs::symlink_metadata(&path) {
            Ok(entry) if entry.is_dir() => fs::remove_dir_all(&path).or_else(|_| {
                open_up(&path);
                fs::remove_dir_all(&path)
            }),
            Ok(_) => fs::remove_file(&path),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// The sentinel goes last, so that a removal which is cut short can be finished later.
    pub fn remove(self) -> io::Result<()> {
        for entry in fs::read_dir(&self.path)? {
            let name = entry?.file_name();
            if name != SENTINEL {
                self.remove_entry(name)?;
            }
        }
        self.remove_entry(SENTINEL)?;
        drop(self.lock);
        fs::remove_dir(&self.path)
    }

    /// Removes the caller's temporary folders in `base` whose owner has died.
    pub fn remove_stale(base: &Path) {
        for entry in fs::read_dir(base).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let own = |found: fs::Metadata| {
                found.is_dir() && found.uid() == nix::unistd::geteuid().as_raw()
            };
            if name.starts_with(FOLDER_PREFIX)
                && entry.metadata().is_ok_and(own)
                && let Ok((lock, sentinel)) = Sentinel::open(&entry.path())
                && sentinel.temporary == Some(name)
                && lock.try_lock().is_ok()
            {
                // What cannot be removed now is no reason to stop this run.
                let _ = Self { path: entry.path(), sentinel, lock }.remove();
            }
        }
    }
}

/// Gives the owner back its way into every folder below `root`.
fn open_up(root: &Path) {
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        // The removal that follows reports whatever is still in the way.
        let _ = fs::set_permissions(&folder, Permissions::from_mode(0o700));
        let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
        let inner = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        folders.extend(inner.map(|entry| entry.path()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn removal_follows_no_link_and_gets_past_closed_folders() {
        let base = tempfile::tempdir().unwrap();
        fs::write(base.path().join("precious"), "work").unwrap();
        let owned = OwnedFolder::create_in(base.path()).unwrap();
        let (path, closed) = (owned.path().to_owned(), owned.path().join("a/closed"));
        fs::create_dir_all(&closed).unwrap();
        std::os::unix::fs::symlink(base.path(), closed.join("link")).unwrap();
        std::os::unix::fs::symlink(base.path(), path.join("link")).unwrap();
        fs::set_permissions(&closed, Permissions::from_mode(0o000)).unwrap();
        owned.remove().unwrap();
        assert!(!path.exists());
        assert_eq!(fs::read_to_string(base.path().join("precious")).unwrap(), "work");
    }

    #[test]
    fn nothing_is_removed_under_another_sentinel() {
        let base = tempfile::tempdir().unwrap();
        let owned = OwnedFolder::create_in(base.path()).unwrap();
        let file = owned.path().join("file");
        fs::write(&file, "work").unwrap();
        fs::write(owned.path().join(SENTINEL), Sentinel::fresh().to_json()).unwrap();
        assert!(owned.remove().unwrap_err().to_string().contains("its sentinel has changed"));
        assert!(file.exists());
    }

    #[test]
    fn only_an_abandoned_temporary_folder_is_stale() {
        let base = tempfile::tempdir().unwrap();
        let make = || OwnedFolder::create_in(base.path()).unwrap();
        let (live, kept, abandoned) = (make(), make().keep().unwrap(), make().path().to_owned());
        let (renamed, foreign) = (base.path().join("runcert-saved"), base.path().join("runcert-x"));
        fs::rename(make().path(), &renamed).unwrap();
        fs::create_dir(&foreign).unwrap();
        OwnedFolder::remove_stale(base.path());
        assert!(!abandoned.exists());
        assert!([live.path(), &kept, &renamed, &foreign].iter().all(|path| path.exists()));
    }

    #[test]
    fn a_claim_that_was_cut_short_can_be_made_again_but_not_twice() {
        let base = tempfile::tempdir().unwrap();
        fs::write(base.path().join(SENTINEL), "").unwrap();
        let owned = OwnedFolder::claim(base.path()).unwrap();
        owned.remove_entry("anything").unwrap();
        let error = OwnedFolder::claim(base.path()).err().unwrap();
        assert_eq!(error.kind(), io::ErrorKind::ResourceBusy);
    }

    #[test]
    fn a_folder_with_other_files_is_not_claimed() {
        let base = tempfile::tempdir().unwrap();
        fs::write(base.path().join("report.json"), "mine").unwrap();
        let error = OwnedFolder::claim(base.path()).err().unwrap();
        assert_eq!(error.to_string(), "it is not empty, and runcert did not make it");
    }
}
