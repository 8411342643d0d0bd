use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::{env, fs, thread};

use super::*;
use crate::syscall::HeldThread;

fn traced(before: impl FnMut(io::Result<Change>, &mut HeldCall) + Send + 'static) -> HeldThread {
    HeldThread::start(vec![Arc::new(Tracer::new(before))]).unwrap()
}

#[test]
fn each_change_is_seen_and_a_call_that_changes_nothing_is_not() {
    let folder = tempfile::tempdir().unwrap();
    let (root, (sender, seen)) = (folder.path().canonicalize().unwrap(), mpsc::channel());
    let watched = root.clone();
    let tracer = traced(move |change, _| {
        let Ok(Change { call, path, .. }) = change else { return };
        let Ok(file) = path.strip_prefix(&watched) else { return };
        sender.send(format!("{call} {}", file.display())).unwrap();
    });
    let script =
        "mkdir d; mkdir -p d; echo 1 >d/a; echo 2 >>d/a; echo 3 >./d/../d/a; cat d/a >/dev/null
        mv d/a b; ln b c; sync c; rm c; rm -f c";
    tracer.run(move || Command::new("sh").args(["-c", script]).current_dir(root).status()).unwrap();
    let due = "mkdir d, create d/a, write d/a, write d/a, truncate d/a, write d/a, rename b, \
        link c, fsync c, unlink c";
    assert_eq!(seen.try_iter().collect::<Vec<_>>().join(", "), due);
}

#[test]
fn bytes_that_the_kernel_copies_are_writes_and_a_link_on_the_way_is_resolved() {
    let folder = tempfile::tempdir().unwrap();
    let (root, (sender, seen)) = (folder.path().canonicalize().unwrap(), mpsc::channel());
    fs::create_dir(root.join("real")).unwrap();
    std::os::unix::fs::symlink("real", root.join("alias")).unwrap();
    fs::write(root.join("source"), "saved").unwrap();
    let target = root.join("real/file");
    let tracer = traced(move |change, _| {
        let about_target = change.ok().filter(|change| change.path == target);
        about_target.into_iter().for_each(|change| sender.send(change.call).unwrap());
    });
    let copies = move || {
        let (source, file) =
            (fs::File::open(root.join("source"))?, fs::File::create(root.join("alias/file"))?);
        let (pipe, mut filling) = io::pipe()?;
        io::Write::write_all(&mut filling, b"x")?;
        rustix::fs::sendfile(&file, &source, None, 1)?;
        rustix::fs::copy_file_range(&source, None, &file, None, 1)?;
        let (from, to, no_offset) = (pipe.as_raw_fd(), file.as_raw_fd(), std::ptr::null_mut());
        // SAFETY: both descriptors are open, and a null offset stands for the file's own.
        assert_eq!(unsafe { libc::splice(from, no_offset, to, no_offset, 1, 0) }, 1);
        // Few file systems can share blocks, and the call is a crash point on the others too.
        let _ = rustix::fs::ioctl_ficlone(&file, &source);
        Ok(())
    };
    tracer.run(copies).unwrap();
    let due = [Call::Create, Call::Write, Call::Write, Call::Write, Call::Write];
    assert_eq!(seen.try_iter().collect::<Vec<_>>(), due);
}

const KILLS: usize = 1000;
const WRITERS: usize = 4;
/// Tells the test below that it is the program to be killed, and where its files are.
const FOLDER_VARIABLE: &str = "RUNCERT_TEST_WRITERS_IN";

/// Each thread empties a file of its own. The first that comes to it gets them all killed, while
/// the others are held or on their way.
#[test]
fn no_held_call_of_a_threaded_program_runs_in_a_thousand_kills_under_load() {
    let files = |folder: &Path| -> Vec<PathBuf> {
        (0..WRITERS).map(|number| folder.join(number.to_string())).collect()
    };
    if let Some(folder) = env::var_os(FOLDER_VARIABLE) {
        return thread::scope(|scope| {
            for file in files(folder.as_ref()) {
                scope.spawn(|| fs::File::create(file));
            }
        });
    }
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    files(&root).iter().for_each(|file| fs::write(file, "saved").unwrap());
    let (watched, (sender, killed)) = (root.clone(), mpsc::channel());
    let (armed, own_name) = (Arc::new(AtomicBool::new(false)), thread::current());
    let is_armed = armed.clone();
    let tracer = traced(move |change, held| {
        // As in a sweep, only the first is aimed at, and any later call would be let through.
        if change.is_ok_and(|change| change.path.starts_with(&watched))
            && is_armed.swap(false, Ordering::SeqCst)
        {
            sender.send(held.kill().len()).unwrap();
        }
    });

    let load = Arc::new(());
    for _ in 0..thread::available_parallelism().unwrap().get() {
        let wanted = Arc::downgrade(&load);
        thread::spawn(move || while wanted.strong_count() > 0 {});
    }
    for kill in 1..=KILLS {
        armed.store(true, Ordering::SeqCst);
        let mut writers = Command::new(env::current_exe().unwrap());
        writers.args(["--exact", own_name.name().unwrap()]).env(FOLDER_VARIABLE, &root);
        assert!(!tracer.run(move || writers.stdout(Stdio::null()).status()).unwrap().success());
        assert_eq!(killed.recv().unwrap(), 1);
        for file in files(&root) {
            assert_eq!(fs::read_to_string(file).unwrap(), "saved", "after kill {kill}");
        }
    }
    drop(load);
}
