//! How one of the runner's files is changed: by a rename over it, or in any other way.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use nix::fcntl::OFlag;
use nix::sys::inotify::{AddWatchFlags as On, InitFlags, Inotify};

use super::facts::Writes;

pub(super) struct Replacements {
    path: PathBuf,
    folder: Inotify,
    /// The file that had the name at the last look, and what it held. The folder hears nothing of
    /// a write through a mapping, or through a link that lies elsewhere.
    held: Option<(File, Vec<u8>)>,
    changed_in_place: usize,
}

impl Replacements {
    pub(super) fn watch(path: PathBuf) -> io::Result<Self> {
        let folder = Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC)?;
        let changes = On::IN_MODIFY | On::IN_DELETE | On::IN_MOVED_FROM | On::IN_MOVED_TO;
        folder.add_watch(path.parent().unwrap_or(&path), changes | On::IN_MOVE_SELF)?;
        let mut watch = Self { path, folder, held: None, changed_in_place: 0 };
        watch.look().map(|()| watch)
    }

    /// For a moment between two verbs.
    pub(super) fn look(&mut self) -> io::Result<()> {
        if let Some((mut file, before)) = self.held.take() {
            self.changed_in_place += usize::from(content(&mut file)? != before);
        }
        // If it is gone, the folder has heard of that.
        if let Ok(mut file) =
            File::options().read(true).custom_flags(OFlag::O_NONBLOCK.bits()).open(&self.path)
        {
            self.held = Some(content(&mut file).map(|bytes| (file, bytes))?);
        }
        Ok(())
    }

    pub(super) fn finish(mut self) -> io::Result<Writes> {
        self.look()?;
        let events: Vec<_> =
            std::iter::from_fn(|| self.folder.read_events().ok()).flatten().collect();
        // Once the folder has moved, its events are about other paths, and no pass can rest on them.
        let moved = events.iter().position(|event| event.mask.contains(On::IN_MOVE_SELF));
        let (renames, others): (Vec<_>, Vec<_>) = events[..moved.unwrap_or(events.len())]
            .iter()
            .filter(|event| event.name.as_deref() == self.path.file_name())
            .partition(|event| event.mask.contains(On::IN_MOVED_TO));
        Ok(Writes {
            file: self.path.display().to_string(),
            renamed_over: if moved.is_some() { 0 } else { renames.len() },
            other: others.len().max(self.changed_in_place),
        })
    }
}

fn content(file: &mut File) -> io::Result<Vec<u8>> {
    /// No record of this story comes near it.
    const LIMIT: u64 = 16 << 20;
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(LIMIT).read_to_end(&mut bytes).map(|_| bytes)
}
