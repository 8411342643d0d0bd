//! Each process's lifetime, and what its command line gives away.

use std::collections::HashMap;
use std::io::{self, ErrorKind, Read};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use libc::c_long;

use crate::cell::{descendants, describe};
use crate::evidence::Recorder;
use crate::evidence::facts::{ProcessGone, ProcessInfo, ProcessSeen};
use crate::leak::Scanner;
use crate::lock::locked;
use crate::syscall::filter::{Argument, Rule};
use crate::syscall::{Caller, File, Last};

/// The program, and the position of its arguments.
const EXECS: &[(c_long, (File, usize))] =
    &[(libc::SYS_execve, (File::Path(0), 1)), (libc::SYS_execveat, (File::At(0), 2))];
const ELF_OF_32_BITS: [u8; 5] = *b"\x7fELF\x01";

/// A process can rewrite its title in memory with no call at all, so those that are known are
/// looked at this often; when they are many, less often, to keep to a twentieth of one core.
const PERIOD: Duration = Duration::from_millis(20);
const REST_PER_LOOK: u32 = 20;
/// After this many bytes of command lines, only those with a leak are recorded, up to as many again.
const BYTES_KEPT: usize = 8 << 20;
/// What a fact takes besides its command line.
const BYTES_PER_FACT: usize = 500;

pub(super) struct CommandLines {
    known: Mutex<Known>,
    scanner: Scanner,
    recorder: Recorder,
}

#[derive(Default)]
struct Known {
    /// The latest command line of each living process that was recorded, by pid and start time.
    living: HashMap<(i32, u64), Vec<String>>,
    clean_bytes: usize,
    leaking_bytes: usize,
}

/// Which command lines are of interest though they hold no secret.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Clean {
    Any,
    OfANewProcess,
    None,
}

impl CommandLines {
    pub(super) fn follow(scanner: Scanner, recorder: Recorder) -> Arc<Self> {
        let lines = Arc::new(Self { known: Mutex::default(), scanner, recorder });
        let shared = Arc::downgrade(&lines);
        thread::spawn(move || {
            thread::sleep(PERIOD);
            while let Some(lines) = shared.upgrade() {
                let began = Instant::now();
                lines.read_known();
                thread::sleep((began.elapsed() * REST_PER_LOOK).clamp(PERIOD, PERIOD * 10));
            }
        });
        lines
    }

    pub(super) fn rules() -> Vec<Rule> {
        // The libraries that set a title give the thread the same name just afterwards.
        let naming = Rule::hold(libc::SYS_prctl).when(Argument::Is(0, libc::PR_SET_NAME));
        EXECS.iter().map(|(call, _)| Rule::hold(*call)).chain([naming]).collect()
    }

    /// Gives the program that is about to run, if its calls will pass the filter.
    pub(super) fn before(&self, caller: &Caller) -> io::Result<Option<PathBuf>> {
        let exec = caller.find_in(EXECS);
        if exec.is_none() && caller.call != libc::SYS_prctl {
            return Ok(None);
        }
        let program = match exec.map(|(file, _)| caller.open(file, Last::Target)) {
            // Most execs are tries in one folder of `PATH` after another, and show nothing to anyone.
            Some(Err(error))
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Ok(None);
            }
            opened => opened.and_then(Result::ok),
        };
        let Some(process) = describe(caller.status("Tgid", 10)? as i32) else { return Ok(None) };
        self.read(process.clone(), Clean::None);
        let Some((_, list)) = exec else { return Ok(None) };
        let arguments = caller.strings(list)?;
        let argv = arguments.iter().map(|one| one.to_string_lossy().into_owned()).collect();
        self.read(ProcessInfo { argv, ..process }, Clean::Any);

        let mut start = [0; ELF_OF_32_BITS.len()];
        let foreign = program.filter(|program| {
            program.found.is_file()
                && program.read().and_then(|mut file| file.read_exact(&mut start)).is_ok()
                && start == ELF_OF_32_BITS
        });
        foreign.map(|program| program.path()).transpose()
    }

    pub(super) fn read_all(&self) -> io::Result<()> {
        let everyone = descendants()?;
        let mut unlisted: Vec<_> = locked(&self.known).living.keys().copied().collect();
        unlisted.retain(|known| everyone.iter().all(|one| (one.pid, one.started) != *known));
        unlisted.into_iter().for_each(|identity| self.read_again(identity));
        everyone.into_iter().for_each(|process| self.read(process, Clean::OfANewProcess));
        Ok(())
    }

    fn read_known(&self) {
        let known: Vec<_> = locked(&self.known).living.keys().copied().collect();
        known.into_iter().for_each(|identity| self.read_again(identity));
    }

    fn read_again(&self, (pid, started): (i32, u64)) {
        if let Some(process) = describe(pid).filter(|process| process.started == started) {
            self.read(process, Clean::None);
        } else if locked(&self.known).living.remove(&(pid, started)).is_some() {
            self.recorder.record(&ProcessGone { pid });
        }
    }

    fn read(&self, process: ProcessInfo, wanted: Clean) {
        let (mut known, identity) = (locked(&self.known), (process.pid, process.started));
        let before = known.living.get(&identity);
        let is_new = before.is_none();
        if wanted != Clean::Any && (process.argv.is_empty() || before == Some(&process.argv)) {
            return;
        }
        let line = process.argv.join(" ");
        let leaks = self.scanner.scan(line.as_bytes());
        let is_wanted =
            !leaks.is_empty() || wanted == Clean::Any || wanted == Clean::OfANewProcess && is_new;
        if is_wanted || !is_new {
            known.living.insert(identity, process.argv.clone());
        }
        let used = if leaks.is_empty() { &mut known.clean_bytes } else { &mut known.leaking_bytes };
        if is_wanted && *used < BYTES_KEPT {
            *used += line.len() + BYTES_PER_FACT;
            self.recorder.record(&ProcessSeen { process, leaks });
        }
    }
}
