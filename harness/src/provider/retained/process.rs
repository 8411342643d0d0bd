//! The real process behind a retained run: the probe's service, on pipes or on a pty.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use encoding_rs::UTF_8;
use nix::fcntl::OFlag;
use nix::pty::{grantpt, posix_openpt, ptsname_r, unlockpt};
use nix::sys::signal::Signal;
use runcert_probe::lines::challenge_in;
use rustix::termios::{Winsize, tcgetwinsize, tcsetwinsize};

use super::api::Mode;
use crate::cell::{Process, Reaper, wait_for_any_exit};
use crate::lock::locked;

/// Starts probes from the provider's own threads.
pub struct Launcher {
    pub reaper: Reaper,
    pub probe: PathBuf,
    /// How long a probe may take over anything.
    pub patience: Duration,
}

pub(super) struct RunProcess {
    process: Process,
    input: File,
    output: Arc<(Mutex<Output>, Condvar)>,
    patience: Duration,
}

#[derive(Default)]
struct Output {
    text: String,
    ended: bool,
}

impl Launcher {
    /// Returns once the service has written its ready line.
    pub(super) fn launch(&self, mode: Mode) -> io::Result<RunProcess> {
        let mut command = Command::new(&self.probe);
        command.args(runcert_probe::Mode::Service.arguments()).env_clear().current_dir("/");
        let (input, source) = match mode {
            Mode::Headless => on_pipes(&mut command)?,
            Mode::Interactive => on_pty(&mut command)?,
        };
        let (_, process) = self.reaper.spawn(command, drop)?;
        let run = RunProcess { process, input, output: Arc::default(), patience: self.patience };
        let output = Arc::clone(&run.output);
        thread::spawn(move || collect(source, &output));
        run.await_output(|output| {
            challenge_in(&output.text).is_some() && output.text.ends_with('\n')
        })?;
        Ok(run)
    }
}

fn on_pipes(command: &mut Command) -> io::Result<(File, File)> {
    let ((stdin, input), (source, stdout)) = (io::pipe()?, io::pipe()?);
    command.stdin(stdin).stderr(stdout.try_clone()?).stdout(stdout);
    Ok((OwnedFd::from(input).into(), OwnedFd::from(source).into()))
}

/// Not `openpty`, whose descriptors a runner launched at the same moment would inherit.
fn on_pty(command: &mut Command) -> io::Result<(File, File)> {
    let master = posix_openpt(OFlag::O_RDWR | OFlag::O_NOCTTY | OFlag::O_CLOEXEC)?;
    grantpt(&master).and_then(|()| unlockpt(&master))?;
    let terminal = File::options()
        .read(true)
        .write(true)
        .custom_flags(libc::O_NOCTTY)
        .open(ptsname_r(&master)?)?;
    command.stdin(terminal.try_clone()?).stdout(terminal.try_clone()?).stderr(terminal);
    let take_terminal = || {
        nix::unistd::setsid()?;
        Ok(rustix::process::ioctl_tiocsctty(io::stdin())?)
    };
    // The first use of stdin allocates, which must not happen after the fork.
    drop(io::stdin().lock());
    // SAFETY: both are bare system calls, which are allowed between fork and exec.
    unsafe { command.pre_exec(take_terminal) };
    let master = File::from(OwnedFd::from(master));
    Ok((master.try_clone()?, master))
}

fn collect(mut source: impl Read, (output, changed): &(Mutex<Output>, Condvar)) {
    let mut buffer = [0; 4096];
    // It keeps the first bytes of a character for the read that brings the rest.
    let mut decoder = UTF_8.new_decoder_without_bom_handling();
    let mut ended = false;
    while !ended {
        // A pty whose process has gone answers with an error instead of an end of file.
        let length = source.read(&mut buffer).unwrap_or(0);
        ended = length == 0;
        let mut output = locked(output);
        output.text.reserve(decoder.max_utf8_buffer_length(length).expect("a read is short"));
        let _ = decoder.decode_to_string(&buffer[..length], &mut output.text, ended);
        output.ended = ended;
        changed.notify_all();
    }
}

impl RunProcess {
    pub(super) fn is_alive(&self) -> bool {
        self.process.is_alive()
    }

    pub(super) fn output(&self) -> String {
        locked(&self.output.0).text.clone()
    }

    pub(super) fn write(&self, text: &str) -> io::Result<()> {
        (&self.input).write_all(text.as_bytes())
    }

    pub(super) fn await_line(&self, text: &str) -> io::Result<()> {
        self.await_output(|output| output.text.contains(text) && output.text.ends_with('\n'))
    }

    /// Returns once the process has gone and all that it wrote has been read.
    pub(super) fn stop(&self) -> io::Result<()> {
        self.process.signal(Signal::SIGTERM)?;
        self.await_output(|output| output.ended)?;
        let is_gone = wait_for_any_exit([&self.process], self.patience);
        is_gone.then_some(()).ok_or(io::ErrorKind::TimedOut.into())
    }

    pub(super) fn resize(&self, columns: u16, rows: u16) -> io::Result<()> {
        let size = Winsize { ws_col: columns, ws_row: rows, ws_xpixel: 0, ws_ypixel: 0 };
        Ok(tcsetwinsize(&self.input, size)?)
    }

    /// Columns and rows as the kernel has them, if the process is on a terminal.
    pub(super) fn size(&self) -> Option<(u16, u16)> {
        tcgetwinsize(&self.input).ok().map(|size| (size.ws_col, size.ws_row))
    }

    fn await_output(&self, wanted: impl Fn(&Output) -> bool) -> io::Result<()> {
        let (output, changed) = &*self.output;
        let waited = changed.wait_timeout_while(locked(output), self.patience, |output| {
            !wanted(output) && !output.ended
        });
        let (output, _) = waited.unwrap_or_else(PoisonError::into_inner);
        wanted(&output)
            .then_some(())
            .ok_or_else(|| io::Error::other("a retained run's probe does not respond"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_reads_the_same_wherever_a_read_ends() {
        let bytes = ["\u{feff}é日😀".as_bytes(), b"\xff!\xe6\x97"].concat();
        for place in 1..bytes.len() {
            let output = Default::default();
            collect(bytes[..place].chain(&bytes[place..]), &output);
            let output = locked(&output.0);
            assert_eq!(output.text, "\u{feff}é日😀\u{fffd}!\u{fffd}", "at {place}");
            assert!(output.ended);
        }
    }
}
