//! What the probe reports through its FIFO, past the runner, and which process each probe is.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::rc::Rc;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use nix::sys::signal::Signal;
use runcert_probe::{Event, Report, Shape};

use crate::cell::{Process, Role, Roles, descendants};
use crate::coordinator::{self, Coordinator, Story};
use crate::evidence::Recorder;
use crate::evidence::facts::{Cause, Halt, Probe, ProcessInfo};
use crate::lock::locked;

const FLUSH: &[u8] = b" \n";
/// A flush is looked for this often, a millisecond apart.
const FLUSH_LOOKS: usize = 2000;

/// A command is known by the number of the call that launched it.
pub struct Probes {
    /// Open for writing too, so that the FIFO never reads as ended.
    fifo: File,
    heard: Arc<Mutex<Heard>>,
    coordinator: Rc<Coordinator>,
}

#[derive(Default)]
struct Heard {
    reports: Vec<Probe>,
    processes: Vec<(u32, Shape, Process)>,
    /// By command, and by the pid as the probe sees it.
    shapes: HashMap<(u32, i32), Shape>,
    /// The command that a probe belongs to when its command line names none.
    unnamed: u32,
    marks: u64,
    flushes: u64,
}

impl Probes {
    pub(super) fn listen(
        path: &Path,
        roles: Roles,
        coordinator: Rc<Coordinator>,
    ) -> io::Result<Self> {
        let (fifo, heard) =
            (File::options().read(true).write(true).open(path)?, Arc::<Mutex<Heard>>::default());
        let (mut reader, shared) = (BufReader::new(fifo.try_clone()?), Arc::clone(&heard));
        let (recorder, events) = (coordinator.recorder.clone(), coordinator.events.clone());
        thread::spawn(move || {
            let mut line = Vec::new();
            while (&mut reader).take(libc::PIPE_BUF as u64).read_until(b'\n', &mut line).is_ok() {
                if line == b"\n" {
                    locked(&shared).marks += 1;
                } else if line == FLUSH {
                    locked(&shared).flushes += 1;
                } else if let Ok(report) = serde_json::from_slice(&line) {
                    locked(&shared).receive(report, &roles, &recorder);
                }
                events.send(coordinator::Event::ProbeReport);
                line.clear();
            }
        });
        Ok(Self { fifo, heard, coordinator })
    }

    /// Returns once every report that the probe has made so far is in the evidence.
    pub fn catch_up(&self) -> Story {
        let before = locked(&self.heard).marks;
        (&self.fifo).write_all(b"\n")?;
        let has_passed = || locked(&self.heard).marks > before;
        let passed = self.coordinator.until(self.coordinator.step_limit(), has_passed)?;
        let stolen = || Halt::new(Cause::Harness, "something else is reading the probe's FIFO");
        passed.then_some(()).ok_or_else(stolen)
    }

    /// The same for one other thread, which cannot wait with the coordinator.
    pub fn flusher(&self) -> io::Result<impl Fn() + Send + use<>> {
        let (fifo, heard) = (self.fifo.try_clone()?, Arc::clone(&self.heard));
        Ok(move || {
            let before = locked(&heard).flushes;
            let looks = if (&fifo).write_all(FLUSH).is_ok() { FLUSH_LOOKS } else { 0 };
            for _ in (0..looks).take_while(|_| locked(&heard).flushes == before) {
                thread::sleep(Duration::from_millis(1));
            }
        })
    }

    /// A live model leaves out the flag that names a probe's command.
    pub fn take_unnamed_for(&self, command: u32) {
        locked(&self.heard).unnamed = command;
    }

    pub fn reported(&self, command: u32, wanted: impl Fn(&Probe) -> bool) -> bool {
        locked(&self.heard).reports.iter().any(|report| report.step == command && wanted(report))
    }

    /// All that the probe has written to its stdout, filler aside.
    pub fn written(&self, command: u32) -> Story<String> {
        self.catch_up()?;
        let heard = locked(&self.heard);
        Ok(Probe::written(heard.reports.iter().filter(|report| report.step == command)))
    }

    /// How many bytes they have reported, a flood's too.
    pub fn bytes_written(&self, command: u32) -> Story<usize> {
        let text = self.written(command)?.len();
        let heard = locked(&self.heard);
        let own = heard.reports.iter().filter(|report| report.step == command);
        let floods = own.filter_map(|report| match report.event {
            runcert_probe::Event::Flooded(bytes) => Some(bytes as usize),
            _ => None,
        });
        Ok(text + floods.max().unwrap_or(0))
    }

    /// Those that were found, alive or not.
    pub fn processes(&self, command: u32) -> Vec<(Shape, Process)> {
        let heard = locked(&self.heard);
        let own = heard.processes.iter().filter(|(owner, ..)| *owner == command);
        own.map(|(_, shape, process)| (*shape, process.clone())).collect()
    }

    pub fn alive(&self, command: u32) -> Vec<ProcessInfo> {
        let describe = |(shape, process): (Shape, Process)| {
            Some(ProcessInfo { shape: Some(shape), ..process.describe()? })
        };
        self.processes(command).into_iter().filter_map(describe).collect()
    }

    /// The commands whose first process is alive.
    pub(super) fn running(&self) -> Vec<u32> {
        let heard = locked(&self.heard);
        let firsts = heard.processes.iter().filter(|(_, shape, _)| *shape == Shape::Child);
        firsts.filter(|(.., process)| process.is_alive()).map(|(command, ..)| *command).collect()
    }

    /// Signals the process that the runner started, past the runner.
    pub fn cue(&self, command: u32, signal: Signal) -> Story {
        let mut firsts =
            self.processes(command).into_iter().filter(|(shape, _)| *shape == Shape::Child);
        Ok(firsts.try_for_each(|(_, process)| process.signal(signal))?)
    }

    /// Ends what is left of a command that the runner was not bound to end.
    pub fn dismiss(&self, command: u32) -> Story {
        for (_, process) in self.processes(command) {
            let was_alive = process.is_alive();
            process.signal(Signal::SIGKILL)?;
            self.coordinator.sees_exit(&process, self.coordinator.step_limit());
            if was_alive {
                self.coordinator.leave_a_moment();
            }
        }
        Ok(())
    }
}

impl Heard {
    fn receive(&mut self, Report { step, pid, event }: Report, roles: &Roles, recorder: &Recorder) {
        let step = step.unwrap_or(self.unnamed);
        let mut process = None;
        if let Event::Launched { shape, pid_namespace } = event {
            self.shapes.insert((step, pid), shape);
            process =
                locate(pid, pid_namespace).map(|found| ProcessInfo { shape: Some(shape), ..found });
            if let Some(opened) = process.as_ref().and_then(Process::open_described) {
                roles.assign(opened.clone(), Role::Command(shape));
                self.processes.push((step, shape, opened));
            }
        }
        let shape = self.shapes.get(&(step, pid)).copied().unwrap_or(Shape::Child);
        let report = Probe { step, shape, event, process };
        recorder.record(&report);
        self.reports.push(report);
    }
}

/// Inside a runner's sandbox the probe has another pid, which `NSpid` lists last.
fn locate(own_pid: i32, namespace: Option<u64>) -> Option<ProcessInfo> {
    descendants().ok()?.into_iter().find(|found| {
        let status = procfs::process::Process::new(found.pid).and_then(|process| process.status());
        let innermost = status.ok().and_then(|status| status.nspid?.pop()).unwrap_or(found.pid);
        let lives_in = |wanted| {
            fs::metadata(format!("/proc/{}/ns/pid", found.pid)).is_ok_and(|ns| ns.ino() == wanted)
        };
        innermost == own_pid && namespace.is_none_or(lives_in)
    })
}
