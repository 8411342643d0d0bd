//! Small programs under the watch, with no runner.

use std::fs::{self, File};
use std::io::{Seek, SeekFrom, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use rustix::fs::{AtFlags, CWD, FallocateFlags, MemfdFlags, Mode, OFlags};

use super::*;
use crate::evidence::facts::{FleetingFiles, Occasion, ProcessSeen};
use crate::leak::Needle;
use crate::syscall::HeldThread;
use crate::testing::Tape;

const SECRET: &str = "Zq3vK8xWm1Lp0Rt7Yb5Nc2Hd9Fg4Js6Ae8Ui1Oo3";

struct Watched {
    calls: Calls,
    tape: Tape,
    folder: tempfile::TempDir,
}

fn watched() -> Watched {
    let (folder, tape) = (tempfile::tempdir().unwrap(), Tape::default());
    let root = folder.path().canonicalize().unwrap();
    let (layout, scanner) = (
        Layout::new(root.clone(), root.join("tmp")),
        Scanner::new(&[Needle::secret("key", SECRET)]),
    );
    let recorder = Recorder::new(tape.clone(), Instant::now());
    Watched {
        calls: Calls::start(&Reaper::default(), scanner, &layout, None, recorder),
        tape,
        folder,
    }
}

impl Watched {
    /// Gives what it prints.
    fn shell(&self, script: &str) -> String {
        let mut command = Command::new("sh");
        command
            .args(["-ec", script])
            .env("KEY", SECRET)
            .current_dir(&self.folder)
            .stdout(Stdio::piped());
        let outcome = self.calls.reaper.spawn(command, drop).unwrap().0.wait_with_output().unwrap();
        assert!(outcome.status.success(), "{script}");
        String::from_utf8(outcome.stdout).unwrap()
    }

    /// For calls that no shell makes.
    fn work(&self, work: fn(&Path) -> io::Result<()>) {
        let (held, folder) = (
            HeldThread::start(vec![Arc::new(self.calls.observer.clone())]),
            self.folder.path().to_owned(),
        );
        held.unwrap().run(move || work(&folder)).unwrap();
    }

    /// Why each file that held the secret was read.
    fn finds(&self) -> Vec<Occasion> {
        self.calls.record_files(true, |_| false).unwrap();
        let FleetingFiles { leaks, unread } = self.tape.all().pop().unwrap();
        assert_eq!((unread, self.tape.all::<Unseen>().len()), (vec![], 0));
        leaks.iter().map(|leak| leak.occasion).collect()
    }

    fn leaking_processes(&self) -> usize {
        let leaking =
            self.tape.all::<ProcessSeen>().into_iter().filter(|seen| !seen.leaks.is_empty());
        leaking.map(|seen| seen.process.pid).collect::<std::collections::HashSet<_>>().len()
    }
}

#[test]
fn each_of_three_hundred_short_lived_files_and_command_lines_is_found() {
    let watched = watched();
    watched.shell(r#"for n in $(seq 300); do echo "$KEY" >t$n; rm -f t$n "no-$KEY"; done"#);
    assert_eq!(watched.finds(), [Occasion::Removed; 300]);
    assert_eq!(watched.leaking_processes(), 300);
}

#[test]
fn a_secret_is_found_however_a_shell_makes_it_go() {
    use Occasion::*;
    let watched = watched();
    for (script, due) in [
        (r#"echo "$KEY" >a; echo clean >b; mv b a"#, Replaced),
        (r#"echo "$KEY" >a; : >a"#, Truncated),
        (r#"echo "$KEY" >a; ln -s a alias; : >alias"#, Truncated),
        (r#"exec 3>a; echo "$KEY" >&3; : >/dev/fd/3"#, Truncated),
        (r#"echo "$KEY" >a; printf %050d 0 1<>a"#, Overwritten),
        (r#"exec 3>late; rm late; sleep 0.1; echo "$KEY" >&3"#, Removed),
        (r#"mkdir -p d/e; echo "$KEY" | gzip >d/e/packed; rm -r d"#, Removed),
        (r#"echo "$KEY" >one; ln one two; rm one; mv two three"#, Removed),
        (r#": >"$KEY"; find . -name 'Zq*' -delete"#, Removed),
        (r#"ln -s "$KEY" link; rm link"#, Removed),
        (r#"mkdir "$KEY"; mv Zq* plain"#, Renamed),
    ] {
        watched.shell(script);
        assert_eq!(watched.finds(), [due], "{script}");
    }
}

fn holding_the_secret(folder: &Path, after: usize) -> io::Result<File> {
    let mut file = File::create_new(folder.join(crate::project::token(8)))?;
    file.write_all(format!("{}{SECRET}\n", " ".repeat(after)).as_bytes()).map(|()| file)
}

fn nameless(folder: &Path) -> io::Result<OwnedFd> {
    Ok(rustix::fs::open(folder, OFlags::TMPFILE | OFlags::RDWR, Mode::from_bits_retain(0o666))?)
}

#[test]
fn a_secret_is_found_however_its_writer_makes_it_go() {
    use Occasion::*;
    const FAR: usize = 3 << 20;
    type Work = fn(&Path) -> io::Result<()>;
    let cases: [(Work, Occasion); 8] = [
        (|folder| holding_the_secret(folder, 0)?.set_len(5), Truncated),
        (|folder| holding_the_secret(folder, 0)?.write_all_at(b"--", 20), Overwritten),
        (|folder| holding_the_secret(folder, FAR)?.write_all_at(&[0; FAR + 9], 1), Overwritten),
        (|folder| holding_the_secret(folder, 0)?.rewind(), Overwritten),
        (|folder| holding_the_secret(folder, FAR)?.seek(SeekFrom::End(-9)).map(drop), Overwritten),
        (|folder| holding_the_secret(folder, FAR)?.seek_relative(-9), Overwritten),
        (
            |folder| {
                let hole = FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE;
                Ok(rustix::fs::fallocate(holding_the_secret(folder, 0)?, hole, 0, 4096)?)
            },
            Truncated,
        ),
        (|folder| File::from(nameless(folder)?).write_all(SECRET.as_bytes()), Nameless),
    ];
    let watched = watched();
    for (number, (work, due)) in cases.into_iter().enumerate() {
        watched.work(work);
        assert_eq!(watched.finds(), [due], "case {number}");
    }
}

#[test]
fn a_write_through_a_mapping_is_found_after_the_file_was_removed_and_closed() {
    let watched = watched();
    watched.work(|folder| {
        let path = folder.join("mapped");
        let file = File::options().read(true).write(true).create_new(true).open(&path)?;
        file.set_len(4096)?;
        let (access, anywhere) = (libc::PROT_READ | libc::PROT_WRITE, std::ptr::null_mut());
        // SAFETY: it is a new mapping of a file that has this size.
        let page =
            unsafe { libc::mmap(anywhere, 4096, access, libc::MAP_SHARED, file.as_raw_fd(), 0) };
        drop(file);
        fs::remove_file(path)?;
        std::thread::sleep(std::time::Duration::from_millis(100));
        // SAFETY: the secret fits the page, which nothing else uses.
        unsafe {
            page.cast::<u8>().copy_from(SECRET.as_ptr(), SECRET.len());
            libc::munmap(page, 4096);
        }
        Ok(())
    });
    assert_eq!(watched.finds(), [Occasion::Removed]);
}

#[test]
fn what_a_mapping_held_at_a_sync_is_found_after_it_was_wiped() {
    let watched = watched();
    watched.work(|folder| {
        let file =
            File::options().read(true).write(true).create_new(true).open(folder.join("map"))?;
        file.set_len(4096)?;
        let (access, anywhere) = (libc::PROT_READ | libc::PROT_WRITE, std::ptr::null_mut());
        // SAFETY: it is a new mapping of a file that has this size, and the secret fits it.
        unsafe {
            let page = libc::mmap(anywhere, 4096, access, libc::MAP_SHARED, file.as_raw_fd(), 0);
            page.cast::<u8>().copy_from(SECRET.as_ptr(), SECRET.len());
            libc::msync(page, 4096, libc::MS_ASYNC);
            page.write_bytes(0, 4096);
        }
        Ok(())
    });
    assert_eq!(watched.finds(), [Occasion::Overwritten]);
}

#[test]
fn memory_a_pipe_and_a_file_that_stays_are_no_finds() {
    let watched = watched();
    watched.shell(
        r#"echo "$KEY" | cat >/dev/null; echo "$KEY" >a; echo more >>a; mv a b; cat b >/dev/null"#,
    );
    watched.work(|folder| {
        let mut memory = File::from(rustix::fs::memfd_create("key", MemfdFlags::CLOEXEC)?);
        memory.write_all(SECRET.as_bytes())?;
        memory.rewind()?;
        memory.set_len(0)?;
        // It gets the mode that the kernel would give it, and can be given a name.
        let mut draft = File::from(nameless(folder)?);
        assert_eq!(draft.metadata()?.mode(), holding_the_secret(folder, 0)?.metadata()?.mode());
        draft.write_all(SECRET.as_bytes())?;
        let route = format!("/proc/self/fd/{}", draft.as_raw_fd());
        Ok(rustix::fs::linkat(CWD, route, CWD, folder.join("named"), AtFlags::SYMLINK_FOLLOW)?)
    });
    assert_eq!(watched.finds(), []);
    assert_eq!(fs::read_to_string(watched.folder.path().join("named")).unwrap(), SECRET);
}

#[test]
fn a_title_is_found_and_a_program_that_never_ran_is_not() {
    let watched = watched();
    watched.shell(r#"./missing "$KEY" 2>/dev/null || true"#);
    assert_eq!(watched.leaking_processes(), 0);
    watched.shell(r#"perl -e '$0 = "agent $ENV{KEY}"; $0 = "agent"'"#);
    assert_eq!(watched.leaking_processes(), 1);
}

#[test]
fn io_uring_is_absent_and_a_32_bit_program_is_not_taken_for_seen() {
    let watched = watched();
    let setup = format!("perl -e 'syscall({}, 1, 0); print $! + 0'", libc::SYS_io_uring_setup);
    assert_eq!(watched.shell(&setup), libc::ENOSYS.to_string());
    watched.shell(r"printf '\177ELF\1' >old; chmod +x old; ./old 2>/dev/null || true");
    assert!(watched.tape.all::<Unseen>()[0].reason.contains("old is a 32-bit program"));
}

/// Removes a file that is not there, under 5,000 signals a second, and counts the interruptions.
fn under_signals(flags: &str) -> (u32, bool) {
    let watched = watched();
    let script = format!(
        r#"perl -MPOSIX -e '
        $action = POSIX::SigAction->new(sub {{}}, POSIX::SigSet->new, {flags}); $action->safe(1);
        sigaction(SIGALRM, $action); $timer = pack("q4", 0, 200, 0, 200); $name = "none";
        syscall({}, 0, $timer, 0) == 0 or die;
        for (1..5000) {{ syscall({}, -100, $name, 0); $failed++ if $! == EINTR }}
        $timer = pack("q4"); syscall({0}, 0, $timer, 0); print $failed + 0'"#,
        libc::SYS_setitimer,
        libc::SYS_unlinkat,
    );
    let failed = watched.shell(&script).parse().unwrap();
    watched.finds();
    (failed, !watched.tape.all::<Interrupted>().is_empty())
}

#[test]
fn a_restarting_handler_sees_no_interruption_and_none_goes_unrecorded() {
    assert_eq!(under_signals("SA_RESTART").0, 0);
    let (failed, is_recorded) = under_signals("0");
    println!("{failed} of 5000 calls failed with EINTR");
    assert_eq!(failed > 0, is_recorded);
}
