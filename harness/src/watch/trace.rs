//! Follows a runner's changes to its durable state, and kills it just before one of them.

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rustix::fs::{SeekFrom, seek};
use rustix::io::Errno;

use super::state::links_in;
use super::{Album, DurableState};
use crate::cell::{Process, Reaper};
use crate::coordinator::{Event, Events, Story};
use crate::evidence::Recorder;
use crate::evidence::facts::{Cause, Crashed, Halt, StateChange, WriteFailed};
use crate::lock::locked;
use crate::syscall::{Handle, Inode, below};
use crate::trace::{Call, Change, HeldCall, Namer, Point, Tracer, WriteError};

/// Where the runner is to be killed, or a call is to fail.
pub enum Aim {
    Nowhere,
    At(Point),
    /// Just before a new file is synced for the first time, when a power cut would empty it. A
    /// draft, which the runner is known to rename or link afterwards, is passed over: it may be lost.
    FirstSync,
    Trap(Trap),
}

/// Springs once, at the `nth` call from now that fits.
pub struct Trap {
    pub nth: u32,
    /// With none, the runner is killed.
    pub error: Option<WriteError>,
    /// Whether a file counts, by its name.
    pub counts: Box<dyn Fn(&str) -> bool + Send>,
}

impl Trap {
    fn springs(&mut self, call: Call, file: &str, held: &HeldCall) -> bool {
        let fits = (self.counts)(file) && self.error.is_none_or(|error| held.can_fail(call, error));
        self.nth = self.nth.saturating_sub(fits.into());
        self.nth == 0
    }
}

pub struct Trace {
    /// Its children are traced. It is kept to the end, since they may die with its thread.
    pub reaper: Reaper,
    follower: Arc<Mutex<Follower>>,
}

struct Follower {
    state: DurableState,
    namer: Namer,
    recorder: Recorder,
    /// Told of the kill, where that is the end of what the story waits for.
    events: Option<Events>,
    /// Calls are followed while there is one.
    aim: Option<Aim>,
    victims: Option<Vec<Process>>,
    /// The files that were filled from empty, and have not been synced since. A name would not do:
    /// a file gets another by a link, by a rename of its folder, or through a symbolic link.
    unsynced: HashSet<Inode>,
    /// The general names of the files and folders that were given another name.
    drafts: HashSet<PathBuf>,
    /// The symbolic links that may lead from the state to other folders.
    links: BTreeSet<PathBuf>,
    changes: usize,
    album: Option<Album>,
    /// Why the kernel did not show a call's file.
    hidden: Option<String>,
}

impl Trace {
    pub fn start(
        state: DurableState,
        namer: Namer,
        reaper: &Reaper,
        recorder: Recorder,
        events: Option<Events>,
    ) -> Story<Self> {
        let (victims, unsynced, drafts, changes, hidden) = Default::default();
        let aim = Some(Aim::Nowhere);
        let follower = Follower {
            links: state.links().into_iter().collect(),
            state,
            namer,
            recorder,
            events,
            aim,
            victims,
            unsynced,
            drafts,
            changes,
            album: None,
            hidden,
        };
        let follower = Arc::new(Mutex::new(follower));
        let shared = follower.clone();
        let tracer =
            Tracer::new(move |change, held: &mut HeldCall| locked(&shared).before(change, held));
        let reaper = reaper.under(tracer).map_err(|error| {
            let needs = "seccomp user notification, of Linux 5.19 on x86-64 or AArch64";
            Halt::new(Cause::Host, format!("the host forbids tracing ({error}); it takes {needs}"))
        })?;
        Ok(Self { reaper, follower })
    }

    pub fn aim(&self, aim: Aim) {
        locked(&self.follower).aim = Some(aim);
    }

    pub fn keep_in(&self, album: Album) {
        locked(&self.follower).album = Some(album);
    }

    pub fn take_album(&self) -> Option<Album> {
        locked(&self.follower).album.take()
    }

    /// Stops following calls, and gives those who were killed, if the aim was reached.
    pub fn end(&self) -> Story<Option<Vec<Process>>> {
        let mut follower = locked(&self.follower);
        follower.aim = None;
        match (follower.victims.take(), follower.hidden.take()) {
            (None, Some(why)) => {
                let blind = format!("the host does not show which files the runner writes: {why}");
                Err(Halt::new(Cause::Host, blind))
            }
            (victims, _) => Ok(victims),
        }
    }

    pub fn saw_a_change(&self) -> bool {
        locked(&self.follower).changes > 0
    }

    /// The files of the state that the runner filled and never synced.
    pub fn unsynced_files(&self) -> HashSet<PathBuf> {
        let Follower { state, unsynced, .. } = &*locked(&self.follower);
        let is_unsynced = |path: &PathBuf| {
            path.metadata().is_ok_and(|found| unsynced.contains(&Inode::of(&found)))
        };
        state.files().into_iter().map(|(_, path)| path).filter(is_unsynced).collect()
    }
}

impl Follower {
    fn before(&mut self, change: io::Result<Change>, held: &mut HeldCall) {
        if self.aim.is_none() {
            return;
        }
        let change = match change {
            Ok(change) => change,
            Err(error) => return self.hidden = Some(error.to_string()),
        };
        let file = self.name(&change.path).filter(|_| !change.is_nameless());
        let Some(file) = file else { return self.follow(change) };
        let point = self.namer.next(change.call, file.as_ref());
        let is_fatal = match &mut self.aim {
            None | Some(Aim::Nowhere) => false,
            Some(Aim::At(wanted)) => *wanted == point,
            Some(Aim::Trap(trap)) => match (trap.springs(change.call, &file, held), trap.error) {
                (true, Some(error)) => return self.fail(change, point, error, held),
                (springs, _) => springs,
            },
            Some(Aim::FirstSync) => {
                change.call == Call::Fsync
                    && change.file.as_ref().is_some_and(|file| self.is_first_sync_of(file))
                    && !Path::new(&point.file).ancestors().any(|name| self.drafts.contains(name))
            }
        };
        if !is_fatal {
            self.changes += 1;
            self.album.iter_mut().for_each(|album| album.before(&point));
            self.follow(change);
            return self.recorder.record(&StateChange { point });
        }
        // Before the kill, so that the story never takes it for the runner's own end.
        self.events.iter().for_each(|events| events.send(Event::Crash));
        let victims = held.kill();
        let pids = victims.iter().map(|victim| victim.pid().as_raw()).collect();
        self.recorder.record(&Crashed { point, file, pids });
        (self.aim, self.victims) = (None, Some(victims));
    }

    fn fail(&mut self, change: Change, point: Point, error: WriteError, held: &mut HeldCall) {
        self.aim = Some(Aim::Nowhere);
        match held.fail(error) {
            Ok(()) => self.recorder.record(&WriteFailed { point, error }),
            Err(error) => self.hidden = Some(error.to_string()),
        }
        if error == WriteError::Short {
            self.follow(change);
        }
    }

    fn name(&self, real: &Path) -> Option<String> {
        let through = |link: &PathBuf| self.state.name_through(link, real);
        self.state.name(real).or_else(|| self.links.iter().find_map(through))
    }

    /// A sync that comes before the write saves nothing, even if room was made first.
    fn is_first_sync_of(&self, file: &Handle) -> bool {
        let is_all_holes = |opened| seek(opened, SeekFrom::Data(0)) == Err(Errno::NXIO);
        self.unsynced.contains(&file.inode()) && !file.read().is_ok_and(is_all_holes)
    }

    fn follow(&mut self, change: Change) {
        self.album.iter_mut().for_each(|album| album.follow(&change));
        let Change { call, path, file, writes_through } = change;
        let Some(file) = file else {
            match call {
                Call::Sync => self.unsynced.clear(),
                Call::Link => self.note_links([path]),
                _ => {}
            }
            return;
        };
        let inode = file.inode();
        match call {
            Call::Write if writes_through => drop(self.unsynced.remove(&inode)),
            Call::Write | Call::Truncate if file.found.len() == 0 => {
                self.unsynced.insert(inode);
            }
            Call::Fsync if self.is_first_sync_of(&file) => drop(self.unsynced.remove(&inode)),
            Call::Sync => self.unsynced.retain(|other| other.device != inode.device),
            Call::Rename | Call::Link => {
                let Ok(from) = file.path() else { return };
                let draft = self.name(&from).map(|name| self.namer.generalise(name.as_ref()));
                self.drafts.extend(draft.map(PathBuf::from));
                if !file.found.is_file() {
                    let moved = links_in(&from).into_iter();
                    self.note_links(
                        moved.filter_map(|link| Some(below(&path, link.strip_prefix(&from).ok()?))),
                    );
                }
            }
            _ => {}
        }
    }

    fn note_links(&mut self, links: impl IntoIterator<Item = PathBuf>) {
        self.links.extend(links.into_iter().filter(|link| self.state.name(link).is_some()));
    }
}
