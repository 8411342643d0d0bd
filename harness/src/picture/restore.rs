//! Puts a picture back on the disk, while no process is at work there.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::Path;
use std::time::SystemTime;

use nix::sys::stat::{Mode, SFlag, UtimensatFlags, mknod, utimensat};
use nix::sys::time::TimeSpec;

use super::{Body, Camera, Entry, Picture};

impl Camera {
    /// What is as it was is not touched. Each file of the state is as old as it was in the picture,
    /// since a runner may go by that to take a lock for stale.
    pub fn restore(&mut self, picture: &Picture) -> io::Result<()> {
        let now = self.take()?;
        let stays = |path: &Path| {
            let both = now.entries.get(path).zip(picture.entries.get(path));
            both.is_some_and(|(now, then)| now.body == then.body)
        };
        for (path, entry) in now.entries.iter().filter(|(_, entry)| entry.body == Body::Folder) {
            if entry.found.mode() & 0o700 != 0o700 {
                fs::set_permissions(path, Permissions::from_mode(0o700))?;
            }
        }
        for (path, entry) in now.entries.iter().rev().filter(|(path, _)| !stays(path)) {
            if entry.body == Body::Folder {
                fs::remove_dir_all(path)
            } else {
                fs::remove_file(path)
            }?;
        }
        for (path, entry) in picture.entries.iter().filter(|(path, _)| !stays(path)) {
            match &entry.body {
                Body::Folder => fs::create_dir(path)?,
                Body::File(content) => fs::write(path, content.bytes())?,
                Body::Link(target) => symlink(target, path)?,
                Body::Fifo => mknod(path, SFlag::S_IFIFO, Mode::S_IRWXU, 0)?,
                Body::Socket => mknod(path, SFlag::S_IFSOCK, Mode::S_IRWXU, 0)?,
            }
        }
        let since = SystemTime::now().duration_since(picture.taken).unwrap_or_default();
        for (path, Entry { found, is_state, .. }) in picture.entries.iter().rev() {
            if path.symlink_metadata()?.mode() != found.mode() {
                fs::set_permissions(path, found.permissions())?;
            }
            // The user's own files may lie among the state, and are older than any picture.
            let is_aged = *is_state && found.modified()? > self.began;
            if is_aged || !stays(path) {
                let modified =
                    if is_aged { found.modified()? + since } else { found.modified()? };
                let time = TimeSpec::from(
                    modified.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default(),
                );
                utimensat(
                    nix::fcntl::AT_FDCWD,
                    path,
                    &time,
                    &time,
                    UtimensatFlags::NoFollowSymlink,
                )?;
            }
        }
        Ok(())
    }
}
