//! What only an older kernel leaves to the guard. The rest is tested through `runcert run`.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Instant;
use std::{fs, io, thread};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::*;
use crate::cell::confine;
use crate::syscall::HeldThread;

/// What a script prints in a cell on a kernel with the oldest Landlock that will do. The cell is
/// this thread's alone, and so the test's other threads go on as they were.
fn on_the_oldest_kernel(script: String) -> String {
    const OLDEST: i64 = 2;
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    let confined = move || {
        let view = View::of_system();
        confine::on_the_host(&view.pieces(false), &root, OLDEST).unwrap();
        let guard =
            Guard::new(root.clone(), view, OLDEST, Recorder::new(io::sink(), Instant::now()));
        let shell = move || Command::new("sh").args(["-c", &script]).current_dir(root).output();
        HeldThread::start(vec![Arc::new(guard)]).unwrap().run(shell).unwrap().stdout
    };
    String::from_utf8(thread::spawn(confined).join().unwrap()).unwrap()
}

#[test]
fn a_process_outside_gets_no_signal_and_one_inside_does() {
    // Its parent ends at once, so it does not descend from this process.
    let mut orphaning = Command::new("sh");
    orphaning
        .args(["-c", "sleep 60 >/dev/null & echo $! $$"])
        .process_group(0)
        .stderr(Stdio::null());
    let said = String::from_utf8(orphaning.output().unwrap().stdout).unwrap();
    let (pid, group) = said.trim().split_once(' ').unwrap();
    let printed = on_the_oldest_kernel(format!(
        "kill -9 {pid} || echo no process; kill -9 -{group} || echo no group
        sleep 60 & kill $!; wait $!; echo $?"
    ));
    let state = procfs::process::Process::new(pid.parse().unwrap()).unwrap().stat().unwrap().state;
    kill(Pid::from_raw(pid.parse().unwrap()), Signal::SIGKILL).unwrap();
    assert_eq!(printed, "no process\nno group\n143\n");
    assert_ne!(state, 'Z');
}

#[test]
fn a_file_outside_is_not_truncated() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "work").unwrap();
    let printed = on_the_oldest_kernel(format!(
        "echo own >own; perl -e 'print truncate($_, 0) ? 1 : 0 for @ARGV' own {}",
        file.path().display()
    ));
    assert_eq!((&*printed, &*fs::read_to_string(&file).unwrap()), ("10", "work"));
}
