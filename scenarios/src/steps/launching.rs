//! Launches that only a scenario of their own asks for, and the waits that they may cause.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use runcert_harness::evidence::facts::{Company, Inlet, Outlet};
use runcert_harness::model::Handle;
use runcert_harness::stage::{Stage, Story};
use runcert_probe::lines::QUESTION;
use serde::{Deserialize, Serialize};

use super::notes::Notes;
use super::{Awaited, Twist, answers, calls, session};

runcert_harness::facts! {
    StdinIdled = "stdin-idled",
    Questioned = "questioned",
}

/// The runner's stdin was an open, silent pipe when the wait began, and what was awaited has come.
#[derive(Serialize, Deserialize)]
pub struct StdinIdled {
    pub awaited: Awaited,
    /// It came only once the pipe had been closed, after this long.
    pub closed_after: Option<Duration>,
    /// What a whole run had taken with an empty stdin.
    pub usual: Duration,
}

/// The command of `step` has had the time to ask at a terminal, and to be dealt with.
#[derive(Serialize, Deserialize)]
pub struct Questioned {
    pub step: u32,
    pub runner_had_terminal: bool,
    /// Its question appeared at that terminal, and not only at one that the runner made for it.
    pub was_shown: bool,
    /// It still waits, and the model has not been told.
    pub holds_up_the_run: bool,
}

pub(super) fn twist(stage: &Stage, notes: &mut Notes, twist: Twist) {
    notes.pace = notes.began.elapsed();
    stage.program.caller.change_manner(|manner| match twist {
        Twist::IdleStdin => manner.stdin = Inlet::IdlePipe,
        Twist::StdoutToFile => manner.stdout = Outlet::File,
        Twist::StdoutToPipe => manner.stdout = Outlet::Pipe,
        Twist::Terminal => {
            (manner.company, manner.stdin) = (Company::Terminal, Inlet::Terminal);
            manner.variables.insert("TERM".to_owned(), "xterm-256color".to_owned());
        }
    });
}

/// No event says that a runner is waiting for its stdin. So it gets well over what a whole run has
/// taken, and then the pipe is closed, in time for the wait to end well.
pub(super) fn at_idle_stdin(
    stage: &mut Stage,
    command: &mut Handle,
    usual: Duration,
    awaited: Awaited,
) -> Story {
    let (coordinator, pipes) = (stage.coordinator.clone(), stage.program.caller.idle_pipes.clone());
    let was_idle = match awaited {
        Awaited::FirstRequest => stage.program.caller.manner().stdin == Inlet::IdlePipe,
        Awaited::Result | Awaited::RunEnd => pipes.any_is_open(),
    };
    let mut is_timed = was_idle;
    if awaited == Awaited::Result {
        let processes = stage.watch.probes.processes(command.number);
        // A command that waits on some other input is the business of `output.no-hang`.
        if !processes.iter().any(|(_, process)| pipes.one_is_stdin_of(process)) {
            stage.watch.probes.dismiss(command.number)?;
            is_timed = false;
        }
    }
    let limit = match awaited {
        Awaited::FirstRequest => coordinator.launch_limit(),
        Awaited::Result | Awaited::RunEnd => coordinator.step_limit(),
    };
    let patience = (usual * 3 + coordinator.grace()).min(limit * 3 / 4);
    let (waiting, wait_is_over) = mpsc::channel::<()>();
    let closer = thread::spawn(move || {
        let is_up = wait_is_over.recv_timeout(patience) == Err(RecvTimeoutError::Timeout);
        (is_up && is_timed).then(|| pipes.close()).map(|()| patience)
    });
    match awaited {
        Awaited::FirstRequest => session::start(stage),
        Awaited::Result => calls::await_result(stage, command),
        Awaited::RunEnd => {
            answers::give(stage, command).and_then(|()| answers::await_run_end(stage))
        }
    }?;
    drop(waiting);
    let closed_after = closer.join().expect("closing a pipe does not panic");
    if was_idle {
        coordinator.record(&StdinIdled { awaited, closed_after, usual });
    }
    Ok(())
}

pub(super) fn time_question(stage: &Stage, command: &Handle) -> Story {
    let Stage { coordinator, model, program, watch, .. } = stage;
    let waits = || {
        command.pending.is_some()
            && !model.is_asked()
            && !watch.probes.alive(command.number).is_empty()
    };
    let holds_up_the_run = !coordinator.until(coordinator.grace(), || !waits())?;
    coordinator.record(&Questioned {
        step: command.number,
        runner_had_terminal: program.caller.manner().company == Company::Terminal,
        was_shown: program.caller.has_been_shown(QUESTION),
        holds_up_the_run,
    });
    Ok(())
}
