//! Keeps signals inside the cell, where Landlock is too old to.

use std::{fs, io};

use nix::errno::Errno;
use nix::sys::signal::Signal;

use crate::cell::process::{below, is_below};
use crate::cell::{Process, descendants};
use crate::syscall::filter::{Argument, Rule};
use crate::syscall::{Answer, Caller};

const EVERYONE: i32 = -1;

pub(super) fn rules() -> Vec<Rule> {
    // Signal 0 only asks whether a process is there.
    let calls = [libc::SYS_kill, libc::SYS_rt_sigqueueinfo, libc::SYS_pidfd_send_signal];
    calls.map(|call| Rule::hold(call).when(Argument::IsNot(1, 0))).to_vec()
}

pub(super) fn about(caller: &Caller) -> io::Result<Option<Answer>> {
    let target = match caller.call {
        libc::SYS_kill | libc::SYS_rt_sigqueueinfo => caller.integer(0),
        libc::SYS_pidfd_send_signal => {
            let details =
                fs::read_to_string(caller.in_proc(&format!("fdinfo/{}", caller.integer(0))))?;
            let pid =
                details.lines().find_map(|line| line.strip_prefix("Pid:")?.trim().parse().ok());
            // A process that has gone is given as -1.
            let Some(pid @ 1..) = pid else { return Ok(None) };
            pid
        }
        _ => return Ok(None),
    };
    let is_inside = match target {
        EVERYONE => return signal_the_others(caller).map(Some),
        // No process group reaches out of the cell, since init has a session of its own.
        0 => true,
        ..0 => below()?.iter().any(|process| process.pgrp == target.wrapping_neg()),
        pid => is_below(pid),
    };
    // As in a PID namespace, the host's processes are not there to be signalled.
    Ok((!is_inside).then_some(Answer::Fail(Errno::ESRCH)))
}

fn signal_the_others(caller: &Caller) -> io::Result<Answer> {
    let Ok(signal) = Signal::try_from(caller.integer(1)) else {
        return Ok(Answer::Fail(Errno::EINVAL));
    };
    let is_caller = |pid: i32| caller.in_proc(&format!("task/{pid}")).exists();
    let everyone = descendants()?;
    let others = everyone.iter().filter(|process| !is_caller(process.pid));
    others.filter_map(Process::open_described).for_each(|process| drop(process.signal(signal)));
    Ok(Answer::Done)
}
