//! Listens to the probe's FIFO, and finds each reporting process in the cell.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::thread;

use runcert_probe::{Event, Report, Shape};

use super::board::{Board, Located};
use super::{Stage, Story};
use crate::cell::{Process, descendants};
use crate::evidence::Recorder;
use crate::evidence::facts::{Cause, Halt, Probe, ProcessInfo};

pub(super) struct Witness {
    /// Open for writing too, so that the FIFO never reads as ended.
    fifo: File,
    marks: u64,
}

impl Witness {
    pub(super) fn listen(path: &Path, board: Board, recorder: Recorder) -> io::Result<Self> {
        let fifo = File::options().read(true).write(true).open(path)?;
        let mut reader = BufReader::new(fifo.try_clone()?);
        thread::spawn(move || {
            let (mut shapes, mut line) = (HashMap::new(), Vec::new());
            while (&mut reader).take(libc::PIPE_BUF as u64).read_until(b'\n', &mut line).is_ok() {
                if line == b"\n" {
                    board.post(|state| state.witness_marks += 1);
                } else if let Ok(report) = serde_json::from_slice(&line) {
                    receive(report, &mut shapes, &board, &recorder);
                }
                line.clear();
            }
        });
        Ok(Self { fifo, marks: 0 })
    }
}

fn receive(
    report: Report,
    shapes: &mut HashMap<(u32, i32), Shape>,
    board: &Board,
    recorder: &Recorder,
) {
    let Report { step, pid, event } = report;
    let step = step.unwrap_or_else(|| board.state().unnamed_step);
    let mut process = None;
    if let Event::Launched { shape, pid_namespace } = event {
        shapes.insert((step, pid), shape);
        process =
            locate(pid, pid_namespace).map(|found| ProcessInfo { shape: Some(shape), ..found });
    }
    let shape = shapes.get(&(step, pid)).copied().unwrap_or(Shape::Child);
    let located = process.as_ref().and_then(Process::open_described).map(|process| Located {
        step,
        shape,
        process,
    });
    let report = Probe { step, shape, event, process };
    recorder.record(&report);
    board.post(|state| {
        state.probes.extend(located);
        state.reports.push(report);
    });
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

impl Stage {
    /// Returns once every report that the probe has made so far is in the evidence.
    pub fn catch_up(&mut self) -> Story {
        self.witness.fifo.write_all(b"\n")?;
        self.witness.marks += 1;
        let passed = self.wait(self.step_limit(), |stage| {
            Ok((stage.board.state().witness_marks >= stage.witness.marks).then_some(()))
        })?;
        passed
            .ok_or_else(|| Halt::new(Cause::Harness, "something else is reading the probe's FIFO"))
    }
}
