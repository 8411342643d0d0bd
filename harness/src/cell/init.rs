//! The first process inside a cell: it waits for the job, and hands the finished cell to the play.

use std::fs::{self, File};
use std::io::{self, BufRead};
use std::os::fd::AsFd;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Instant;

use nix::unistd::setsid;
use serde::de::DeserializeOwned;

use super::failure::doing;
use super::guard::{Guard, LateSockets};
use super::lookups::Lookups;
use super::{Isolation, Job, Layout, Reaper, Site, confine};
use crate::evidence::Recorder;
use crate::evidence::facts::{Confined, Exit, Kept};

/// A finished cell, as its init has it.
pub struct Cell {
    pub layout: Layout,
    pub recorder: Recorder,
    pub reaper: Reaper,
}

/// What runs inside the finished cell.
pub(super) type Play = fn(Job, Cell) -> io::Result<()>;

/// The next line that runcert has sent.
pub(crate) fn receive<T: DeserializeOwned>() -> io::Result<T> {
    let mut line = String::new();
    io::stdin().lock().read_line(&mut line)?;
    Ok(serde_json::from_str(&line)?)
}

/// `on_disk` is the host's folder that holds the cell. `begin` is called once the job has come.
pub(super) fn run(
    site: &Site,
    layout: Layout,
    on_disk: Option<&Path>,
    begin: impl FnOnce(),
    play: Play,
) -> io::Result<()> {
    Layout::FOLDERS.iter().try_for_each(|name| fs::create_dir(layout.root.join(name)))?;
    setsid()?;
    let job: Job = receive()?;
    begin();
    let stream = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let recorder = Recorder::new(stream, Instant::now());
    if let Some(folder) = on_disk.filter(|_| site.keep) {
        recorder.record(&Kept { folder: folder.to_owned() });
    }
    let mut reaper = start_reaper(site, &layout, &recorder)?;
    if job.lists_lookups {
        reaper = reaper.under(Lookups::new(recorder.clone()))?;
    }
    let cell = Cell { layout, recorder, reaper };
    if job.rehearsal { rehearse(site, &cell) } else { play(job, cell) }
}

fn start_reaper(site: &Site, layout: &Layout, recorder: &Recorder) -> io::Result<Reaper> {
    let (mut reaper, view) = (Reaper::start(), site.view.clone());
    match site.isolation {
        Isolation::Namespaces => reaper.add_to_next_listener(LateSockets(view)),
        Isolation::Subreaper => {
            let landlock = confine::landlock_version();
            let guard = Guard::new(layout.root.clone(), view, landlock, recorder.clone());
            reaper = reaper.under(guard).map_err(doing("listen to system calls"))?;
            recorder.record(&Confined { landlock });
        }
        Isolation::Unconfined => {}
    }
    Ok(reaper)
}

/// The guard denies every call whose arguments the host does not let it read.
fn rehearse(site: &Site, Cell { layout, reaper, .. }: &Cell) -> io::Result<()> {
    if site.isolation != Isolation::Subreaper {
        return Ok(());
    }
    let (sender, exit) = mpsc::channel();
    let mut command = Command::new("/bin/sh");
    command.args(["-c", ": > file"]).current_dir(&layout.tmp).stderr(Stdio::piped());
    reaper.spawn(command, move |exit| _ = sender.send(exit))?;
    let blind = "the host does not let a process read its children's memory; \
        see `sysctl kernel.yama.ptrace_scope`";
    if exit.recv() == Ok(Exit::SUCCESS) { Ok(()) } else { Err(io::Error::other(blind)) }
}
